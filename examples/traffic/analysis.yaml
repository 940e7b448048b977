apiVersion: inforce.dev/v1alpha1
kind: Analysis
metadata:
  name: web
spec:
  interval: 2s # for the trial; in production, a scrape interval or more
  metrics:
    - name: errors
      compare:
        bad: http_requests_total{namespace="shop", code=~"5..", pod=~"<<pods>>"}
        total: http_requests_total{namespace="shop", pod=~"<<pods>>"}
        worseBy: 2
        ceiling: 1%
