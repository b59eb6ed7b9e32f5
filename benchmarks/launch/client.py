"""A visitor over HTTP/1.1 that costs little, since it shares the cores with the server."""

import asyncio
import json
import time
import zlib
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlencode

TIMEOUT_SECONDS = 120


@dataclass
class Reply:
    status: int
    headers: dict[str, str]
    body: bytes

    @cached_property
    def text(self) -> str:
        is_gzipped = self.headers.get("content-encoding") == "gzip"
        return (zlib.decompress(self.body, wbits=31) if is_gzipped else self.body).decode()


class Client:
    """Keeps its connection open and its cookies, and times every request."""

    def __init__(self, port: int) -> None:
        self.port = port
        self.cookies: dict[str, str] = {}
        self.waits: list[float] = []
        self.starts: list[float] = []
        self._stream: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def get(self, path: str) -> Reply:
        return await self._request(f"GET {path}", {}, b"")

    async def post(self, path: str, form: dict, headers: dict[str, str] | None = None) -> Reply:
        kind = {"Content-Type": "application/x-www-form-urlencoded"}
        return await self._request(f"POST {path}", kind | (headers or {}), urlencode(form).encode())

    async def post_json(self, path: str, data: object) -> Reply:
        kind = {"Content-Type": "application/json"}
        return await self._request(f"POST {path}", kind, json.dumps(data).encode())

    def disconnect(self) -> None:
        if self._stream:
            self._stream[1].close()
        self._stream = None

    async def _request(self, request: str, headers: dict[str, str], body: bytes) -> Reply:
        host = f"127.0.0.1:{self.port}"
        headers = headers | {"Host": host, "Accept-Encoding": "gzip", "User-Agent": "Mozilla/5.0"}
        headers["Cookie"] = "; ".join(map("=".join, self.cookies.items()))
        if body:
            headers |= {"Content-Length": str(len(body)), "Origin": f"http://{host}"}
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        start = time.monotonic()
        async with asyncio.timeout(TIMEOUT_SECONDS):
            if self._stream is None or self._stream[0].at_eof():
                self.disconnect()
                self._stream = await asyncio.open_connection("127.0.0.1", self.port)
            self._stream[1].write(f"{request} HTTP/1.1\r\n{head}\r\n".encode() + body)
            reply = await self._read(self._stream[0])
        self.starts.append(start)
        self.waits.append(time.monotonic() - start)
        if reply.status >= 400:
            raise ConnectionError(f"{request}: {reply.status} {reply.text[:300]}")
        return reply

    async def _read(self, reader: asyncio.StreamReader) -> Reply:
        first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
        reply = Reply(int(first.split()[1]), {}, b"")
        for name, _, value in (header.partition(":") for header in lines):
            reply.headers[name.lower()] = value.strip()
            if name.lower() == "set-cookie":
                cookie, _, content = value.strip().partition(";")[0].partition("=")
                self.cookies[cookie] = content
        if "content-length" in reply.headers:
            reply.body = await reader.readexactly(int(reply.headers["content-length"]))
        elif reply.status != 204:
            reply.body = await reader.read()  # none of these servers sends a page in chunks
        if reply.headers.get("connection", "").lower() == "close":
            self.disconnect()
        return reply
