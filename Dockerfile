FROM python:3.12-slim AS build
# Add `local` to run models in the worker.
ARG EXTRAS=s3,anthropic,gemini
RUN python -m venv /opt/venire
COPY pyproject.toml README.md LICENSE /source/
COPY venire /source/venire
RUN /opt/venire/bin/pip install --no-cache-dir "/source[$EXTRAS]"

FROM python:3.12-slim
COPY --from=build /opt/venire /opt/venire
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --home-dir /data --no-create-home venire \
    && install --directory --owner venire --mode 700 /data /backups
USER 10001
WORKDIR /data
ENV PATH=/opt/venire/bin:$PATH VENIRE_HOME=/data PYTHONUNBUFFERED=1
EXPOSE 8000
CMD ["venire", "serve", "--host", "0.0.0.0"]
