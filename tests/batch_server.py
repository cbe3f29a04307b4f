"""The batch routes of the loopback judge, in Gemini's and OpenAI's forms.

A job runs, and is billed, as it is created. It is seen to end at its second poll, or not while
`held`. Its replies come in another order than its requests.
"""

import email
import json
import random
import re
import threading
import time
from dataclasses import dataclass

GRPC_CODES = {400: 3, 403: 7, 404: 5, 429: 8, 500: 13, 503: 14}
FULL = 429, {"error": {"code": 429, "message": "Too many tokens are queued."}}, {}


@dataclass
class Job:
    id: str
    api: str
    name: str
    size: int
    ending: str  # "succeeded", "failed", "expired", "cancelled" or "full"
    output: str | None = None
    errors: str | None = None
    polls: int = 0
    has_ended: bool = False


class Batches:
    def __init__(self, server, call_type):
        self.jobs = []
        self.endings = []  # one for each job; then they succeed
        self.create_faults = []  # "lost_answer" makes the job and hangs up; or (status, body, {})
        self.held = False
        self.exist = True  # False: a compatible server with no such routes
        self.most_queued = None  # calls, in jobs that have not been seen to end
        self.on_request = lambda method, path: None  # after it has taken effect
        self._server, self._call = server, call_type
        self._results = {}  # Gemini's, which are no uploads
        self._lock = threading.RLock()

    def route(self, method, path, headers, data):
        """None if the path is not ours."""
        if not self.exist:
            return None
        api = "gemini" if "/v1beta/" in path or "x-goog-upload-command" in headers else "openai"
        with self._lock:
            answer = (self._gemini if api == "gemini" else self._openai)(
                method, path, headers, data
            )
        self.on_request(method, path)
        return answer

    def _gemini(self, method, path, headers, data):
        if model := re.search(r"/models/([^/]+):batchGenerateContent$", path):
            batch = json.loads(data)["batch"]
            lines = self._lines(batch["inputConfig"]["fileName"])
            fields = {"contents", "generationConfig", "store"}
            assert all(set(line["request"]) <= fields for line in lines)
            calls = {
                line["key"]: self._call("gemini", model[1], path, headers, line["request"])
                for line in lines
            }
            return self._create("gemini", batch["displayName"], calls)
        if path.endswith("/batches"):
            return 200, {"operations": [_operation(job) for job in self._listed("gemini")]}, {}
        if found := re.search(r"/(batches/\w+)$", path):
            return self._poll(found[1])
        if found := re.search(r"/(files/[\w-]+):download$", path):
            if "/download/" not in path:
                return 302, {}, {"Location": path.replace("/v1beta/", "/download/v1beta/")}
            return 200, self._results[found[1]], {}
        return None

    def _openai(self, method, path, headers, data):
        files, names = self._server.files, self._server.file_names
        if path.endswith("/files") and method == "POST":
            form = email.message_from_bytes(
                f"Content-Type: {headers['content-type']}\n\n".encode() + data
            )
            [part] = [part for part in form.get_payload() if part.get_filename()]
            id = self._new_file(part.get_payload(decode=True))
            names[id] = part.get_filename()
            return 200, {"id": id}, {}
        if path.endswith("/files"):
            return (
                200,
                {"data": [{"id": id, "filename": names.get(id)} for id in list(files)]}
                | _LAST_PAGE,
                {},
            )
        if found := re.search(r"/files/(file-\d+)(/content)?$", path):
            if found[1] not in files:
                return _MISSING
            return 200, files[found[1]] if found[2] else {"deleted": bool(files.pop(found[1]))}, {}
        if path.endswith("/batches") and method == "POST":
            batch = json.loads(data)
            lines = self._lines(batch["input_file_id"])
            assert {line["url"] for line in lines} == {batch["endpoint"]}
            calls = {
                line["custom_id"]: self._call(
                    "openai", line["body"]["model"], path, headers, line["body"]
                )
                for line in lines
            }
            assert len({call.model for call in calls.values()}) == 1
            return self._create("openai", batch["metadata"]["name"], calls)
        if path.endswith("/batches"):
            return 200, {"data": [_batch(job) for job in self._listed("openai")]} | _LAST_PAGE, {}
        if found := re.search(r"/batches/(\w+)$", path):
            return self._poll(found[1])
        return None

    def _listed(self, api):
        return [job for job in reversed(self.jobs) if job.api == api]

    def _lines(self, file):
        return [json.loads(line) for line in self._server.files[file].splitlines()]

    def _new_file(self, content):
        self._server.uploads += 1
        id = f"file-{self._server.uploads}"
        self._server.files[id] = content
        return id

    def _create(self, api, name, calls):
        fault = self.create_faults.pop(0) if self.create_faults else None
        if isinstance(fault, tuple):
            return fault
        queued = len(calls) + sum(job.size for job in self.jobs if not job.has_ended)
        is_full = self.most_queued is not None and queued > self.most_queued
        if is_full and api == "gemini":
            return FULL
        ending = "full" if is_full else self.endings.pop(0) if self.endings else "succeeded"
        id = f"{'batches/b' if api == 'gemini' else 'batch_'}{len(self.jobs)}"
        job = Job(id, api, name, len(calls), ending)
        self.jobs.append(job)
        self._run(job, calls)
        shown = _operation(job) if api == "gemini" else _batch(job)
        return "disconnect" if fault == "lost_answer" else (200, shown, {})

    def _run(self, job, calls):
        """OpenAI keeps what an expired job had finished, here half. Gemini keeps nothing."""
        keys = random.Random(len(self.jobs)).sample(list(calls), len(calls))
        partly = job.api == "openai" and job.ending == "expired"
        done = keys if job.ending == "succeeded" else keys[: len(keys) // 2 * partly]
        output, errors = [], []
        for key in done:
            calls[key].in_batch = True
            status, body, _ = self._server._generate(calls[key])
            if job.api == "openai":
                line = {"custom_id": key, "response": {"status_code": status, "body": body}}
                (output if status == 200 else errors).append(line | {"error": None})
            elif status == 200:
                output.append({"key": key, "response": body | {"aFieldOfNextYear": 1}})
            else:
                output.append({"key": key, "error": body["error"] | {"code": GRPC_CODES[status]}})
        if partly:
            expired = {"response": None, "error": {"code": "batch_expired"}}
            errors += [{"custom_id": key} | expired for key in keys[len(done) :]]
        if job.api == "openai":
            job.output, job.errors = (
                self._new_file(_jsonl(n)) if n else None for n in (output, errors)
            )
        elif output:
            job.output = f"files/batch-{'0' * 40}{len(self.jobs)}"
            self._results[job.output] = _jsonl(output)

    def _poll(self, id):
        job = next((job for job in self.jobs if job.id == id), None)
        if job is None:
            return _MISSING
        job.polls += 1
        job.has_ended |= job.polls > 1 and not self.held
        return 200, _operation(job) if job.api == "gemini" else _batch(job), {}


_MISSING = 404, {"error": {"code": 404, "message": "Not found."}}, {}
_LAST_PAGE = {"has_more": False}


def _jsonl(lines):
    return "".join(json.dumps(line) + "\n" for line in lines).encode()


def _operation(job):
    state = job.ending.upper() if job.has_ended else "RUNNING"
    metadata = {"state": f"BATCH_STATE_{state}", "displayName": job.name}
    if job.has_ended and job.output:
        metadata["output"] = {"responsesFile": job.output}
    error = {"error": {"code": 13, "message": "The job broke."}} if state == "FAILED" else {}
    return {"name": job.id, "metadata": metadata} | error


def _batch(job):
    shown = {"id": job.id, "created_at": int(time.time()), "metadata": {"name": job.name}}
    if not job.has_ended:
        return shown | {"status": "in_progress"}
    shown["status"] = {"succeeded": "completed", "full": "failed"}.get(job.ending, job.ending)
    if shown["status"] == "failed":
        code = "token_limit_exceeded" if job.ending == "full" else "invalid_request"
        shown["errors"] = {"data": [{"code": code, "message": "The job broke."}]}
    return shown | {"output_file_id": job.output, "error_file_id": job.errors}
