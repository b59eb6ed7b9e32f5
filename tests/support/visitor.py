"""A browser with no JavaScript, over real HTTP. It needs only the standard library."""

import urllib.error
import urllib.request
from html.parser import HTMLParser
from http.cookiejar import CookieJar
from urllib.parse import urlencode, urljoin


class Page(HTMLParser):
    def __init__(self, response):
        super().__init__()
        self.url, self.status, self.headers = response.url, response.status, response.headers
        self.content = response.read()
        self.text = self.content.decode(errors="replace")
        self.forms, self.images, self.links = [], [], []
        if "html" in self.headers.get("Content-Type", ""):
            self.feed(self.text)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if tag == "form":
            self.forms.append((urljoin(self.url, attributes.get("action", "")), {}))
        elif tag == "input" and attributes.get("type") == "hidden":
            self.forms[-1][1][attributes["name"]] = attributes.get("value", "")
        elif tag == "img":
            self.images.append(urljoin(self.url, attributes["src"]))
        elif tag in ("a", "link", "script") and (
            to := attributes.get("href", attributes.get("src"))
        ):
            self.links.append(urljoin(self.url, to))

    @property
    def is_item(self):
        return bool(self.forms) and "_assignment" in self.forms[0][1]


class Visitor:
    def __init__(self, headers=()):
        cookies = urllib.request.HTTPCookieProcessor(CookieJar())
        self._opener = urllib.request.build_opener(cookies, urllib.request.ProxyHandler({}))
        self._opener.addheaders = list(dict(headers).items())

    def open(self, url, data=None):
        body = None if data is None else urlencode(data, doseq=True).encode()
        try:
            with self._opener.open(url, body, timeout=120) as response:
                return Page(response)
        except urllib.error.HTTPError as error:
            return Page(error)

    def submit(self, page, **inputs):
        action, hidden = page.forms[0]
        return self.open(action, hidden | inputs)

    def join(self, link):
        return self.submit(self.open(link))
