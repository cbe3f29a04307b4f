"""A loopback judge that speaks Gemini's (Developer, Vertex, Files) and OpenAI's wire formats.

    with JudgeServer(latency=0.1) as server:
        options = {"judge": "gemini:any", "base_url": server.url}  # either provider, any key
        server.faults += ["rate_limit", None, "cut_off"]  # one for each call; None lets it pass
        server.answers = {"visual_1": "2"}  # by question id; or a function of the Call
        ...
        server.requests  # a Call for each model call, failed ones included

Unless told otherwise it makes a valid reply from the request's schema, with the first of each list
of allowed values. A function in `answers` returns a dict to lay over that reply, the reply's whole
text, or None. A fault is a name in ERRORS or FLAWS, or a tuple (status, body, headers).
"""

import base64
import json
import re
import sys
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INPUT_TOKENS, CACHED_TOKENS = 1000, 200  # in every reply; the input includes the cached
OUTPUT_TOKENS, THOUGHT_TOKENS = 100, 20  # the output includes the thoughts
ACCESS_TOKEN = "token-from-the-loopback-server"
RETRY_DELAY = 0.02
TRICKLES = {
    "trickle": b"HTTP/1.1 200 OK\r\nContent-Length: 99999999\r\n\r\n",
    "trickle_headers": b"HTTP/1.1 200 OK\r\nX-Padding: ",
}


def _quota(quota_id):
    return {
        "@type": "type.googleapis.com/google.rpc.QuotaFailure",
        "violations": [{"quotaId": quota_id}],
    }


_RETRY = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{RETRY_DELAY}s"}
_PER_MINUTE = [_quota("GenerateRequestsPerMinutePerProjectPerModel"), _RETRY]
_PER_DAY = [_quota("GenerateRequestsPerDayPerProjectPerModel"), _RETRY]
# Name -> Gemini's (status, message, details) and OpenAI's (status, message, code).
ERRORS = {
    "rate_limit": ((429, "Slow down.", _PER_MINUTE), (429, "Slow down.", "rate_limit_exceeded")),
    "overloaded": ((503, "Overloaded.", []), (503, "Overloaded.", "server_error")),
    "server_error": ((500, "Internal error.", []), (500, "Internal error.", "server_error")),
    "bad_key": (
        (400, "API key not valid.", [{"reason": "API_KEY_INVALID"}]),
        (401, "Incorrect API key provided.", "invalid_api_key"),
    ),
    "forbidden": ((403, "Permission denied.", []), (403, "Permission denied.", "forbidden")),
    "no_credit": ((402, "No credit.", []), (429, "No credit.", "insufficient_quota")),
    "daily_quota": ((429, "Quota exceeded.", _PER_DAY), (429, "Spent.", "insufficient_quota")),
    "unknown_model": ((404, "No such model.", []), (404, "No such model.", "model_not_found")),
    "bad_request": ((400, "Too long.", []), (400, "Too long.", "context_length_exceeded")),
}
# Replies with the status 200 that must not be used; and "hang" and "disconnect", which give none.
# "trickle" and "trickle_headers" send a byte now and then, and never reach the end.
FLAWS = ["blocked", "cut_off", "empty", "malformed", "out_of_range", "missing_item", "not_json"]


@dataclass
class Call:
    api: str  # "gemini", "vertex" or "openai"
    model: str
    path: str
    headers: dict  # names in lower case
    body: dict = field(repr=False)
    time: float = field(default_factory=time.monotonic)

    @property
    def raw_parts(self):
        if self.api == "openai":
            contents = [message["content"] for message in self.body["messages"]]
            return [p for c in contents for p in ([{"text": c}] if isinstance(c, str) else c)]
        return [part for content in self.body["contents"] for part in content["parts"]]

    @property
    def parts(self):
        """In order: ("text", str), ("file", uri), or ("image", "video" or "audio", bytes)."""
        return [_part(part) for part in self.raw_parts]

    def media(self, kind):
        return [value for found, value in self.parts if found == kind]

    @property
    def text(self):
        return "\n".join(part["text"] for part in self.raw_parts if "text" in part)

    @property
    def schema(self):
        if self.api == "openai":
            return self.body.get("response_format", {}).get("json_schema", {}).get("schema")
        return _either(self.body.get("generationConfig", {}), "responseJsonSchema")

    @property
    def asked(self):
        """The reply's top-level keys: for closed questions, their ids."""
        return list((self.schema or {}).get("properties", {}))


class JudgeServer:
    def __init__(self, latency=0.0, model_version=None, record=True, port=0):
        self.latency = latency  # seconds
        self.model_version = model_version  # None: the model that was asked for
        self.record = record  # False keeps no bodies, for long runs
        self.faults = []
        self.fault = None  # once `faults` is used up: a fault, or a function from a Call to one
        self.answers = {}
        self.requests = []
        self.most_in_flight = 0
        self.has_files_api = True
        self.upload_ends = "ACTIVE"
        self.files = {}  # name -> bytes; clear it to let them expire
        self.uploads = 0
        self.token_status = 200
        self._in_flight = 0
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._http = _Server(("127.0.0.1", port), _Handler)
        self._http.judge = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        self.token_uri = f"{self.url}/token"  # for a service account

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()

    def _generate(self, call):
        """(status, body, headers); the bytes that open a trickle; or None to hang up."""
        with self._lock:
            self.requests.append(call)
            fault = self.faults.pop(0) if self.faults else self.fault
            self._in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self._in_flight)
        try:
            fault = fault(call) if callable(fault) else fault
            self._closing.wait(None if fault == "hang" else self.latency)
            return self._outcome(call, fault)
        finally:
            with self._lock:
                self._in_flight -= 1
            call.body = call.body if self.record else {}

    def _outcome(self, call, fault):
        if isinstance(fault, tuple):
            return fault
        if fault in ("hang", "disconnect"):
            return None
        if fault in TRICKLES:
            return TRICKLES[fault]
        if fault in ERRORS:
            return _error(call, *ERRORS[fault][call.api == "openai"])
        assert fault is None or fault in FLAWS, f"unknown fault {fault}"
        if fault == "not_json":
            return 200, b"<html>Welcome</html>", {}
        for part in call.raw_parts:
            if "fileData" in part and _part(part)[1].split("/v1beta/")[1] not in self.files:
                return _error(call, 403, "You do not have permission to access the File.", [])
        envelope = _completion if call.api == "openai" else _candidates
        return 200, envelope(self._text(call, fault), fault, self.model_version or call.model), {}

    def _text(self, call, fault):
        scripted = self.answers(call) if callable(self.answers) else self.answers
        if fault in ("empty", "blocked"):
            return ""
        if isinstance(scripted, str) or call.schema is None:
            return scripted if isinstance(scripted, str) else "A reply from the test server."
        reply = _example(call.schema, "reply", spoiled=fault == "out_of_range")
        if "speech" in reply:  # a checklist may hold only lines that the prompt has
            quoted = re.findall(r'["“]([^"“”]+)["”]', call.raw_parts[0].get("text", ""))
            reply["speech"] = [{"speaker": "", "text": q, "language": "unknown"} for q in quoted]
        for key in reply.keys() & (scripted or {}).keys() if fault is None else ():
            value = scripted[key]
            if isinstance(reply[key], dict):
                value = reply[key] | (value if isinstance(value, dict) else {"answer": value})
            reply[key] = value
        if fault == "missing_item":
            reply.popitem()
        return json.dumps(reply)[:-2] if fault == "malformed" else json.dumps(reply)

    def _files(self, method, path, headers, data):
        name = "files/" + path.rpartition("/")[2]
        file = {"name": name, "uri": f"{self.url}/v1beta/{name}", "mimeType": "video/mp4"}
        command = headers.get("x-goog-upload-command", "")
        if command == "start":
            with self._lock:
                self.uploads += 1
                name = f"files/f{self.uploads}"
            self.files[name] = b""
            return 200, {}, {"x-goog-upload-url": f"{self.url}/upload/{name}"}
        if command:
            self.files[name] += data
            status = {"x-goog-upload-status": "final" if "finalize" in command else "active"}
            return 200, {"file": file | {"state": "PROCESSING"}}, status
        if method == "DELETE":
            self.files.pop(name, None)
            return 200, {}, {}
        return 200, file | {"state": self.upload_ends}, {}

    def _route(self, method, path, headers, data):
        if model := re.search(r"/models/([^/]+):generateContent$", path):
            api = "vertex" if "/projects/" in path else "gemini"
            return self._generate(Call(api, model[1], path, headers, json.loads(data)))
        if path.endswith("/chat/completions"):
            body = json.loads(data)
            return self._generate(Call("openai", body["model"], path, headers, body))
        if "/files" in path and self.has_files_api:
            return self._files(method, path, headers, data)
        if path == "/token":
            token = {"access_token": ACCESS_TOKEN, "expires_in": 3600}
            refusal = {"error": "invalid_grant", "error_description": "Invalid JWT Signature."}
            return self.token_status, token if self.token_status == 200 else refusal, {}
        return 404, {"error": {"code": 404, "message": "No such route."}}, {}


class _Server(ThreadingHTTPServer):
    request_queue_size = 512

    def handle_error(self, *arguments):
        if not isinstance(sys.exception(), ConnectionError):  # a worker was stopped
            super().handle_error(*arguments)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        length = int(headers.get("content-length", 0))
        data, judge, outcome = self.rfile.read(length), self.server.judge, None
        if len(data) == length and not judge._closing.is_set():
            outcome = judge._route(self.command, self.path.partition("?")[0], headers, data)
        if isinstance(outcome, bytes):
            self.wfile.write(outcome)
            while not judge._closing.wait(0.05):
                self.wfile.write(b" ")
        if not isinstance(outcome, tuple):
            self.close_connection = True
            return
        status, body, extra = outcome
        payload = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        usual = {"Content-Type": "application/json", "Content-Length": len(payload)}
        for name, value in (usual | extra).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)

    do_GET = do_DELETE = do_POST

    def log_message(self, *_):
        pass


def _either(mapping, camel):
    """The SDK mixes the two cases of a key."""
    return mapping.get(camel, mapping.get(re.sub("[A-Z]", lambda m: "_" + m[0].lower(), camel)))


def _part(part):
    if "text" in part:
        return "text", part["text"]
    if "fileData" in part:
        return "file", _either(part["fileData"], "fileUri")
    if inline := part.get("inlineData"):
        return _either(inline, "mimeType").split("/")[0], base64.urlsafe_b64decode(inline["data"])
    if "input_audio" in part:
        return "audio", base64.b64decode(part["input_audio"]["data"])
    return "image", base64.b64decode(part["image_url"]["url"].partition(",")[2])


def _example(schema, name, spoiled):
    if "anyOf" in schema:
        return _example(schema["anyOf"][0], name, spoiled)
    if "enum" in schema:
        return "7" if spoiled else schema["enum"][0]
    if schema["type"] == "object":
        fields = schema.get("properties", {}).items()
        return {key: _example(value, f"{name} {key}", spoiled) for key, value in fields}
    if schema["type"] == "array":
        count = min(schema.get("maxItems", 99), schema.get("minItems") or 1)
        return [_example(schema["items"], f"{name} {n + 1}", spoiled) for n in range(count)]
    if schema["type"] in ("integer", "number"):
        return schema.get("maximum", schema.get("minimum", 1)) + (100 if spoiled else 0)
    return {"string": f"Test {name}.", "boolean": False, "null": None}[schema["type"]]


def _error(call, status, message, detail):
    if call.api == "openai":
        error = {"message": message, "type": detail, "code": detail}
    else:
        error = {"code": status, "message": message, "status": "FAILED", "details": detail}
    paced = status >= 500 or (status == 429 and call.api == "openai")
    return status, {"error": error}, {"Retry-After": RETRY_DELAY} if paced else {}


def _candidates(text, fault, version):
    usage = {
        "promptTokenCount": INPUT_TOKENS,
        "cachedContentTokenCount": CACHED_TOKENS,
        "candidatesTokenCount": OUTPUT_TOKENS - THOUGHT_TOKENS,
        "thoughtsTokenCount": THOUGHT_TOKENS,
    }
    reply = {"usageMetadata": usage, "modelVersion": version}
    if fault == "blocked":
        return reply | {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}
    content = {"role": "model", "parts": [{"text": text}] if text else []}
    ending = "MAX_TOKENS" if fault == "cut_off" else "STOP"
    return reply | {"candidates": [{"content": content, "finishReason": ending}]}


def _completion(text, fault, version):
    ending = {"cut_off": "length", "blocked": "content_filter"}.get(fault, "stop")
    message = {"role": "assistant", "content": text or None}
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 0,
        "model": version,
        "choices": [{"index": 0, "message": message, "finish_reason": ending}],
        "usage": {
            "prompt_tokens": INPUT_TOKENS,
            "completion_tokens": OUTPUT_TOKENS,
            "prompt_tokens_details": {"cached_tokens": CACHED_TOKENS},
        },
    }
