# From the project's root: docker build -f examples/backend/Dockerfile -t hiroba-backend .
ARG BASE=docker.io/library/debian:12-slim
FROM $BASE
RUN apt-get update \
 && apt-get install -y --no-install-recommends python3 python3-jwt \
 && rm -rf /var/lib/apt/lists/*
COPY examples/backend/*.py deploy/agones/allocation.json /app/
USER 10001:10001
ENTRYPOINT ["/app/backend.py", "--allocation", "/app/allocation.json"]
