# A workflow for GitHub Actions. Copy it to .github/workflows/, and the files beside it to your repository's root.
# It needs the secret KUBECONFIG, and two variables for the tarball that `./run package` makes: INFORCE_URL and
# INFORCE_SHA256.
name: Deploy behind the admission rules
on:
  push:
    branches: [main]
permissions:
  contents: read
concurrency: cluster
defaults:
  run:
    shell: bash  # which also fails a step if the first command of a pipe fails
jobs:
  deploy:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - name: Install inforce
        env:
          INFORCE_URL: ${{ vars.INFORCE_URL }}
          INFORCE_SHA256: ${{ vars.INFORCE_SHA256 }}
        run: |
          curl -fsSL "$INFORCE_URL" -o "$RUNNER_TEMP/inforce.tar.gz"
          echo "$INFORCE_SHA256  $RUNNER_TEMP/inforce.tar.gz" | sha256sum --check
          tar -xzf "$RUNNER_TEMP/inforce.tar.gz" -C "$RUNNER_TEMP" bin/inforce
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
      - name: Log in to the cluster
        env:
          CONFIG: ${{ secrets.KUBECONFIG }}
        run: |
          umask 077
          printenv CONFIG > "$RUNNER_TEMP/kubeconfig"
          echo "KUBECONFIG=$RUNNER_TEMP/kubeconfig" >> "$GITHUB_ENV"
      - name: Install the rules
        run: helm upgrade --install policies ./policies
      # On a managed cluster, whose API servers can't always be counted, add --accept sampled.
      - name: Wait until no write can escape them
        run: helm get manifest policies | inforce admission wait -f - --witness witnesses.yaml --timeout 3m
      - name: Look for rules that can't work
        run: inforce admission check -n payments
      - name: Deploy the workloads
        run: kubectl apply -f workloads.yaml
      - name: Find what got in before, and what could not start again
        run: inforce admission audit pods -n payments --sample 3
