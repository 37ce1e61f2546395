# docker build -t hiroba .                     the image
# docker build --target deb --output . .       only the .deb
ARG BASE=docker.io/library/debian:12-slim

FROM $BASE AS build
WORKDIR /src
COPY dev .
RUN ./dev setup package && apt-get clean
COPY . .
# How many compilers to run at once; by default, one for each core.
ARG JOBS
# Another base has another compiler, whose new warnings should not stop the build.
RUN CMAKE_BUILD_PARALLEL_LEVEL=${JOBS:-$(nproc)} ./dev package -DHIROBA_WERROR=OFF

FROM scratch AS deb
COPY --from=build /src/build/*.deb /

FROM $BASE
COPY --from=build /src/build/*.deb /tmp/
# The user has a fixed number, so that a volume outlives the image.
RUN groupadd --gid 10001 hiroba \
 && useradd --uid 10001 --gid hiroba --home-dir /var/lib/hiroba --shell /usr/sbin/nologin hiroba \
 && apt-get update \
 && apt-get install -y --no-install-recommends /tmp/*.deb \
 && rm -rf /tmp/*.deb /var/lib/apt/lists/* /var/cache/apt/*
USER 10001:10001
# Behind some container proxies every source looks private, so plain frames, which have no
# authentication, are taken from loopback only.
ENV HIROBA_HTTP=0.0.0.0:9464 \
    HIROBA_STATE_DIR=/var/lib/hiroba \
    HIROBA_PLAIN_ALLOW=127.0.0.0/8,::1
VOLUME /var/lib/hiroba
EXPOSE 5000/udp 9464/tcp
HEALTHCHECK --interval=10s --timeout=5s --start-period=10s CMD ["hiroba", "health"]
ENTRYPOINT ["hiroba"]
CMD ["serve"]
