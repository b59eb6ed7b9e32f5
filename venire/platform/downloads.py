"""A table as a streamed download, for the API and the dashboard."""

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from venire.analytics.tables import Table
from venire.spec.tables import FORMATS, write_table


def download(table: Table, name: str, file_format: str) -> StreamingHttpResponse:
    return StreamingHttpResponse(
        write_table(table.columns, table.rows(), file_format),
        content_type=FORMATS[file_format],
        headers={"Content-Disposition": content_disposition_header(True, f"{name}.{file_format}")},
    )
