# The GitHub App. docs/app.md says how to run it.
FROM python:3.15-slim-bookworm

# tini reaps the processes that Chromium leaves behind.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends chromium-headless-shell fonts-dejavu-core tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --no-log-init --uid 10001 --create-home healer \
    && install --directory --owner healer --mode 700 /data

WORKDIR /source
COPY requirements-server.txt ./
RUN pip install --no-cache-dir --no-deps --require-hashes --requirement requirements-server.txt
COPY LICENSE README.md pyproject.toml ./
COPY app app
RUN pip install --no-cache-dir --no-deps .

ENV LOCATOR_HEALER_DATA=/data LOCATOR_HEALER_HOST=0.0.0.0 LOCATOR_HEALER_PORT=8080
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=30s --timeout=10s --start-period=60s CMD ["python", "-c", \
    "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['LOCATOR_HEALER_PORT']), 8); c.request('GET', '/health'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["tini", "--", "locator-healer", "serve"]
