FROM rust:1-trixie AS build
RUN rustup target add wasm32-wasip2
WORKDIR /source
COPY . .
RUN cargo install --locked --profile dist --path host --root /built

FROM debian:trixie-slim
# curl is for the health check.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -r /var/lib/apt/lists \
    && useradd --uid 10001 --no-create-home cubby \
    && install --directory --owner cubby --mode 700 /cubby /cubby/plugins /cubby/data /cubby/cache
COPY --from=build /built/bin/cubby /usr/local/bin/

USER 10001
ENV CUBBY_HOME=/cubby CUBBY_LOG_FORMAT=json
VOLUME /cubby
EXPOSE 8080
HEALTHCHECK --interval=10s --start-period=5m \
    CMD ["curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["cubby"]
CMD ["serve", "--http", "0.0.0.0:8080"]
