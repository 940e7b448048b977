# After ./run package: docker build -t inforce:0.1.0 .
FROM scratch
ADD build/package/inforce-*-linux-*.tar.gz /usr/local/
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/inforce"]
