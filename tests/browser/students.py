"""Many users at once: light clients that speak Bokeh's protocol, as a browser's tab does."""

import asyncio
import itertools
import json
import re
import time

from tornado.httpclient import AsyncHTTPClient, HTTPRequest
from tornado.websocket import websocket_connect

PATIENCE = 300


def _models(node):
    if isinstance(node, dict):
        if node.get("type") == "object" and "id" in node:
            yield node
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from _models(child)


class Student:
    """It acknowledges every frame at once. `frames` holds when each came, and `text` the HTML."""

    def __init__(self, address):
        self.address, self.frames, self.html = address, [], {}
        self._numbers, self._releases, self._news = itertools.count(), 0, asyncio.Event()

    async def open(self, query):
        page = await AsyncHTTPClient(max_clients=64).fetch(
            f"{self.address}/?{query}", request_timeout=PATIENCE
        )
        token = re.search(r'"token": ?"([^"]+)', page.body.decode())[1]
        request = HTTPRequest(
            f"ws{self.address[4:]}/ws", connect_timeout=PATIENCE, request_timeout=PATIENCE
        )
        self._socket = await websocket_connect(request, subprotocols=["bokeh", token])
        await self._receive()
        self._send("PULL-DOC-REQ", {})
        while "doc" not in (document := await self._receive()):
            pass
        self._models = list(_models(document))
        self._tab = next(
            each["id"] for each in self._models if re.fullmatch(r"Tab\d+", each["name"])
        )
        ready = {"type": "event", "name": "document_ready", "values": {"type": "map"}}
        self._patch({"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": ready})
        self._listening = asyncio.ensure_future(self._listen())
        await self.until("chip status final")
        return self

    def close(self):
        self._listening.cancel()
        self._socket.close()

    @property
    def text(self):
        return "".join(self.html.values())

    def set(self, label, value):
        """Move the widget with this label, or the menu of pages for None."""
        wanted = (
            each["id"]
            for each in self._models
            if (
                each.get("attributes", {}).get("label") == label
                if label
                else "RadioButtonGroup" in each["name"]
            )
        )
        self._change(next(wanted), "value", value)

    def let_go(self):
        self._releases += 1
        self._change(self._tab, "releases", self._releases)

    async def until(self, *texts):
        await self._await(lambda: all(text in self.text for text in texts))

    async def repaint_delay(self, label, value):
        count, started = len(self.frames), time.perf_counter()
        self.set(label, value)
        await self._await(lambda: len(self.frames) > count)
        return self.frames[count] - started

    async def _await(self, condition):
        async with asyncio.timeout(PATIENCE):
            while not condition():
                self._news.clear()
                await self._news.wait()

    async def _listen(self):
        while True:
            for event in (await self._receive()).get("events", []):
                if event.get("attr") == "html":
                    self.html[event["model"]["id"]] = event["new"]
                elif event.get("attr") == "frame":
                    self.frames.append(time.perf_counter())
                    self._change(self._tab, "painted", event["new"])
            self._news.set()

    async def _receive(self):
        header, _, content = [json.loads(await self._socket.read_message()) for _ in range(3)]
        for _ in range(2 * header.get("num_buffers", 0)):
            await self._socket.read_message()
        return content

    def _change(self, model, attribute, new):
        self._patch({"kind": "ModelChanged", "model": {"id": model}, "attr": attribute, "new": new})

    def _patch(self, event):
        self._send("PATCH-DOC", {"events": [event]})

    def _send(self, kind, content):
        for part in {"msgid": str(next(self._numbers)), "msgtype": kind}, {}, content:
            self._socket.write_message(json.dumps(part))


def shown(result):
    """What the page says once it has exactly this final result."""
    metrics = result.metrics
    numbers = f"{metrics.sigma_nmad:.4f}", f"{metrics.crps:.4f}", f"{metrics.pit_ks:.3f}"
    return "chip status final", *(f'"value">{number}<' for number in numbers)
