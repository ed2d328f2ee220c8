"""Pushes log lines with OpenTelemetry's SDK to the URL in its argument.

Each line of standard input is JSON: a resource's attributes, and lines with their times.
"""

import json
import sys

from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http._log_exporter import OTLPLogExporter
from opentelemetry.sdk._logs import LoggerProvider
from opentelemetry.sdk._logs.export import BatchLogRecordProcessor
from opentelemetry.sdk.resources import Resource

PATIENCE_SECONDS = 100


def new_provider(attributes: dict[str, str], compression: Compression) -> LoggerProvider:
    exporter = OTLPLogExporter(sys.argv[1], timeout=PATIENCE_SECONDS, compression=compression)
    provider = LoggerProvider(Resource(attributes))
    provider.add_log_record_processor(
        BatchLogRecordProcessor(exporter, schedule_delay_millis=10, max_export_batch_size=7)
    )
    return provider


def main() -> None:
    providers: dict[str, LoggerProvider] = {}
    for text in sys.stdin:
        work = json.loads(text)
        pod = work["resource"]["k8s.pod.name"]
        if pod not in providers:
            compression = Compression.Gzip if len(providers) % 2 else Compression.NoCompression
            providers[pod] = new_provider(work["resource"], compression)
        logger = providers[pod].get_logger("recorded")
        for nanoseconds, line in work["lines"]:
            logger.emit(timestamp=nanoseconds, body=line)
        print("queued", flush=True)
    for provider in providers.values():
        provider.force_flush(PATIENCE_SECONDS * 1000)


main()
