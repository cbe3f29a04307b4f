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

Batch jobs are in `batch_server.py`. Their lines are Calls too, and take the same faults.
As at Google, a line's `responseJsonSchema` is ignored, and only `responseSchema` is obeyed.
`server.bills` has each call that a vendor would bill.
"""

import base64
import json
import re
import sys
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.batch_server import Batches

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
_METRIC = "Quota exceeded for metric: generativelanguage.googleapis.com/"
_NO_FREE_TIER = (
    f"{_METRIC}generate_content_free_tier_requests, limit: 0, model: m. Please retry in 2s."
)
_DAY_IN_WORDS = f"{_METRIC}generate_requests_per_model_per_day, limit: 250, model: m"
_OPENAI_DAY = 429, "Rate limit reached on requests per day (RPD): Limit 200.", "rate_limit_exceeded"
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
    "daily_quota": ((429, "Quota exceeded.", _PER_DAY), _OPENAI_DAY),
    "daily_quota_in_words": ((429, _DAY_IN_WORDS, []), _OPENAI_DAY),
    "free_daily_quota": (
        (429, _NO_FREE_TIER.replace("limit: 0", "limit: 20"), _PER_DAY),
        _OPENAI_DAY,
    ),
    "no_free_tier": ((429, _NO_FREE_TIER, [_RETRY]), _OPENAI_DAY),
    "project_cap": (
        (429, "Project over its monthly spending cap.", []),
        (429, "Limit reached.", "project_spend_limit_exceeded"),
    ),
    "account_cap": (
        (429, "The billing account is over its monthly spending cap.", []),
        (429, "Limit reached.", "organization_spend_limit_exceeded"),
    ),
    "credit_depleted": (
        (429, "Prepayment credits are depleted.", []),
        (429, "Limit reached.", "organization_usage_limit_exceeded"),
    ),
    "spend_rate": (
        (429, "You hit a spend-based rate limit; see your billing details.", []),
        (429, "Slow down.", "slow_down"),
    ),
    "no_flex_capacity": (
        (503, "No capacity.", []),
        (429, "Resource Unavailable", "resource_unavailable"),
    ),
    "unknown_model": ((404, "No such model.", []), (404, "No such model.", "model_not_found")),
    "bad_request": ((400, "Too long.", []), (400, "Too long.", "context_length_exceeded")),
}
# Replies with the status 200 that must not be used; and "hang" and "disconnect", which give none.
# "trickle" and "trickle_headers" send a byte now and then, and never reach the end.
FLAWS = ["blocked", "cut_off", "empty", "malformed", "out_of_range", "missing_item", "not_json"]
_OLDER_FORM = {
    *("type", "description", "nullable", "enum", "anyOf", "minimum", "maximum"),
    *("items", "minItems", "maxItems", "properties", "required", "propertyOrdering"),
}


@dataclass
class Call:
    api: str  # "gemini", "vertex" or "openai"
    model: str
    path: str
    headers: dict  # names in lower case
    body: dict = field(repr=False)
    time: float = field(default_factory=time.monotonic)
    in_batch: bool = False
    clips: list = field(default_factory=list, repr=False)  # the bytes of the uploads that it names

    @property
    def tier(self):
        """As it was asked for."""
        if self.api == "vertex":
            return self.headers.get("x-vertex-ai-llm-shared-request-type", "standard")
        asked = self.body.get("service_tier" if self.api == "openai" else "serviceTier")
        return "batch" if self.in_batch else asked or "standard"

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
        config = self.body.get("generationConfig", {})
        if older := config.get("responseSchema"):
            return _from_older_form(older)
        return None if self.in_batch else _either(config, "responseJsonSchema")

    @property
    def question(self):
        """Its text, as it is on every tier."""
        return self.text.partition("\n\nReply with JSON of this schema:")[0]

    @property
    def asked(self):
        """The reply's top-level keys: for closed questions, their ids."""
        return list((self.schema or {}).get("properties", {}))


@dataclass
class Bill:
    call: Call
    tier: str
    input_tokens: int
    output_tokens: int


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
        self.file_names = {}  # name -> the name that its uploader gave it
        self.token_status = 200
        self.tokens = lambda call: (INPUT_TOKENS, OUTPUT_TOKENS)  # or None, for no usage block
        self.bills = []
        self.serves_flex = True  # False: a gateway that drops the field
        self.extra = {}  # laid over each reply; or a function that edits one
        self.takes_temperature = True
        self.ollama_context = None  # tokens; if set, it drops the front of a longer prompt
        self.batches = Batches(self, Call)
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
            self._closing.wait(None if fault == "hang" else self.latency * (not call.in_batch))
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
            if "fileData" in part:
                if (name := _part(part)[1].split("/v1beta/")[1]) not in self.files:
                    return _error(call, 403, "You do not have permission to access the File.", [])
                call.clips.append(self.files[name])
        if call.api == "vertex" and "store" in call.body:
            return _error(call, 400, 'Unknown name "store": Cannot find field.', [])
        if call.api == "vertex" and "serviceTier" in call.body:
            return _error(call, 400, "Invalid value at 'service_tier'.", [])
        if "temperature" in call.body and not self.takes_temperature:
            return 400, {"error": {"message": "Unsupported value.", "param": "temperature"}}, {}
        return 200, self._reply(call, fault), {}

    def _reply(self, call, fault):
        envelope = _completion if call.api == "openai" else _candidates
        reply = envelope(self._text(call, fault), fault, self.model_version or call.model)
        tier = call.tier if self.serves_flex or call.in_batch else "standard"
        if tokens := self.tokens(call):
            reply |= _usage(call.api, tier, *tokens)
        self.bills.append(Bill(call, tier, *(tokens or (INPUT_TOKENS, OUTPUT_TOKENS))))
        if self.ollama_context is not None:
            reply["system_fingerprint"] = "fp_ollama"
        return (self.extra(reply) or reply) if callable(self.extra) else reply | self.extra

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
            self.file_names[name] = _either(json.loads(data).get("file", {}), "displayName")
            return 200, {}, {"x-goog-upload-url": f"{self.url}/upload/{name}"}
        if command:
            self.files[name] += data
            status = {"x-goog-upload-status": "final" if "finalize" in command else "active"}
            return 200, {"file": file | {"state": "PROCESSING"}}, status
        if path.endswith("/files"):
            names = list(self.files)
            listed = [{"name": n, "displayName": self.file_names.get(n)} for n in names]
            return 200, {"files": listed}, {}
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
        if path.endswith("/api/ps") and self.ollama_context:
            loaded = {"name": f"{self.requests[-1].model}:latest"}
            return 200, {"models": [loaded | {"context_length": self.ollama_context}]}, {}
        if answer := self.batches.route(method, path, headers, data):
            return None if answer == "disconnect" else answer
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


def _from_older_form(node):
    """Gemini's `Schema`. Without `propertyOrdering`, its keys come in alphabetical order."""
    assert set(node) <= _OLDER_FORM, set(node) - _OLDER_FORM
    assert all(isinstance(value, str) for value in node.get("enum", ()))
    if "anyOf" in node:
        return {"anyOf": [_from_older_form(option) for option in node["anyOf"]]}
    assert node["type"] in ("OBJECT", "ARRAY", "STRING", "INTEGER", "NUMBER", "BOOLEAN")
    schema = node | {"type": node["type"].lower()}
    if "items" in node:
        schema["items"] = _from_older_form(node["items"])
    if fields := node.get("properties"):
        names = node.get("propertyOrdering", sorted(fields))
        schema["properties"] = {name: _from_older_form(fields[name]) for name in names}
    return schema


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


def _usage(api, tier, inputs, outputs):
    cached, thoughts = min(CACHED_TOKENS, inputs), min(THOUGHT_TOKENS, outputs)
    if api == "openai":
        usage = {"prompt_tokens": inputs, "completion_tokens": outputs}
        usage["prompt_tokens_details"] = {"cached_tokens": cached}
        return {"usage": usage, "service_tier": "flex" if tier == "flex" else "default"}
    usage = {
        "promptTokenCount": inputs,
        "cachedContentTokenCount": cached,
        "candidatesTokenCount": outputs - thoughts,
        "thoughtsTokenCount": thoughts,
    }
    if api == "vertex":
        usage["trafficType"] = "ON_DEMAND_FLEX" if tier == "flex" else "ON_DEMAND"
    elif tier == "flex":
        usage["serviceTier"] = "flex"
    return {"usageMetadata": usage}


def _candidates(text, fault, version):
    reply = {"modelVersion": version}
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
    }
