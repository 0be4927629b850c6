"""Where traces go, as OpenTelemetry's variables or Elastic's say."""

import os

from opentelemetry.sdk.resources import SERVICE_NAME, OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter

from reconciler.model.errors import WowbitsError


def tracer_provider() -> TracerProvider | None:
    """None if no collector is named."""
    try:
        if (exporter := _exporter()) is None:
            return None
        names = {
            SERVICE_NAME: os.environ.get("ELASTIC_APM_SERVICE_NAME") or "wowbits",
            "deployment.environment.name": os.environ.get("ELASTIC_APM_ENVIRONMENT"),
            "deployment.environment": os.environ.get("ELASTIC_APM_ENVIRONMENT"),  # Elastic 8's name
        }
        resource = Resource.create({key: name for key, name in names.items() if name})
        provider = TracerProvider(
            resource=resource.merge(OTELResourceDetector().detect()), shutdown_on_exit=False
        )
        provider.add_span_processor(BatchSpanProcessor(exporter))
    except ValueError as error:
        raise WowbitsError(
            f"An OTEL_ variable has a value that cannot be used: {error}", code="bad-variable"
        ) from None
    return provider


def _exporter() -> SpanExporter | None:
    get = os.environ.get
    if get("OTEL_TRACES_EXPORTER") == "none":
        return None
    if get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") or get("OTEL_EXPORTER_OTLP_ENDPOINT"):
        protocol = get("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL") or get("OTEL_EXPORTER_OTLP_PROTOCOL")
        if protocol and protocol != "http/protobuf":
            raise WowbitsError(
                f'The OTLP protocol is set to "{protocol}", but traces are sent as http/protobuf. '
                "Set OTEL_EXPORTER_OTLP_TRACES_PROTOCOL to that, "
                "and use the collector's HTTP port.",
                code="bad-variable",
            )
        return _otlp_exporter()
    if server := get("ELASTIC_APM_SERVER_URL"):
        headers = {}
        if key := get("ELASTIC_APM_API_KEY"):
            headers["Authorization"] = f"ApiKey {key}"
        elif token := get("ELASTIC_APM_SECRET_TOKEN"):
            headers["Authorization"] = f"Bearer {token}"
        return _otlp_exporter(f"{server.rstrip('/')}/v1/traces", headers=headers)
    return None


def _otlp_exporter(
    endpoint: str | None = None, headers: dict[str, str] | None = None
) -> SpanExporter:
    # Imported here, as it is slow to load and most commands have no collector.
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

    return OTLPSpanExporter(endpoint, headers=headers)
