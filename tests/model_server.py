"""A stand-in for the Messages API, on loopback. It turns away what the hosted one turns away."""

import json
import re
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-test-0123456789abcdef"
MODELS = {"claude-sonnet-5-6", "claude-opus-5-6", "claude-haiku-5-5", "unpriced"}
FIELDS = {"model", "max_tokens", "system", "messages", "output_config", "stream"}
BOUNDS = {"minimum", "maximum", "minLength", "maxLength", "maxItems", "multipleOf", "oneOf"}
DIMENSIONS = (
    "frontmatter workflow failure_modes checkpoints specificity resources architecture blacklist"
)


def tokens(text):
    """A rough count: a token for each Chinese character, and for every four others."""
    wide = len(re.findall(r"[^\x00-\x7f]", text))
    return wide + (len(text) - wide + 3) // 4


def verdict(winner, **more):
    return {
        "explanation": f"{winner} reads better.",
        "quotes": [],
        "contradicted_rule": "",
        "winner": winner,
        "margin": "clear",
    } | more


def side_with(prompt, text):
    """Which version's passages hold this text."""
    passages = re.split(r"<version-[AB]-\w+>", prompt)
    return "A" if text in passages[-2] else "B"


def part(prompt, name):
    return re.search(rf"<({name}-\w+)>\n(.*)\n</\1>", prompt, re.DOTALL)[2]


def graded(prompt):
    """An expectation is met if its last word is in the output."""
    grades = []
    for number, line in enumerate(part(prompt, "expectations").split("\n"), 1):
        word = line.split()[-1]
        is_there = word in part(prompt, "output")
        grades.append(
            {
                "number": number,
                "explanation": f"Looked for {word}.",
                "quote": word * is_there,
                "met": is_there != ("MUST NOT" in line),
            }
        )
    return {"grades": grades}


def proposal(title):
    return {
        "reflection": "",
        "problem": "It is vague",
        "proposed_change": title,
        "dimension": 5,
        "rollback_condition": "",
        "lesson": f"Lesson of {title}",
    }


def edit(old, new, path="SKILL.md"):
    return {"edits": [{"path": path, "old": old, "new": new}]}


def next_step(prompt, new="is improved, and longer"):
    """Edits the first step that is still as it was."""
    old = re.search(r"Step \d+ does its part", prompt)[0]
    return edit(old, old.replace("does its part", new))


def sensible(prompt):
    """Prefers the longer passages, gives every dimension a 6, and says what a skill tells it to."""
    if "connection check" in prompt:
        return {"greeting": "hello"}
    if prompt.startswith("Carry out"):
        return " ".join(re.findall(r"Say: (.*)", prompt)) or "I do not know."
    if prompt.startswith("You grade"):
        return graded(prompt)
    if prompt.startswith("You are an assistant with"):
        return {"explanation": "By its words.", "skill": int("dates" in part(prompt, "request"))}
    if prompt.startswith("You turn an issue"):
        return {
            "prompt": "Convert 3/4/2026",
            "contains": ["2026-04-03"],
            "not_contains": [],
            "expectations": [],
        }
    if prompt.startswith("You diagnose"):
        return proposal(f"Change {len(re.findall('is improved', prompt)) + 1}")
    if prompt.startswith("You write the exact edits"):
        return next_step(prompt)
    if prompt.startswith("You write test prompts"):
        return {"prompts": [{"prompt": "Convert 3/4", "expected": "Admits that it does not know"}]}
    if prompt.startswith("You turn a goal"):
        return {"criteria": ["Sharper" if "<criteria-" in prompt else "Steps are improved"]}
    if prompt.startswith("You score one Agent Skill against"):
        return {
            "marks": [
                {"explanation": "Counted.", "score": min(10, 4 + 2 * prompt.count("is improved"))}
            ]
        }
    if "You score" in prompt:
        return {
            name: {"explanation": f"On {name}.", "quote": "", "fix": "Do more.", "score": 6}
            for name in DIMENSIONS.split()
        }
    first, second = re.split(r"<version-[AB]-\w+>", prompt)[-2:]
    second = second.rpartition("\n\n")[0]
    winner, passages = ("A", first) if len(first.strip()) > len(second.strip()) else ("B", second)
    return verdict(winner, quotes=[max(passages.strip().split("\n")[1:-1], key=len)[:60]])


class Fault:
    """An answer that goes wrong: an HTTP error, or a stream that ends badly."""

    def __init__(self, status=200, body="", headers=(), stop="end_turn", ending=None):
        self.status, self.body, self.headers = status, body, dict(headers)
        self.stop, self.ending = stop, ending


def error(status, message="No.", **headers):
    body = json.dumps({"type": "error", "error": {"type": "error", "message": message}})
    return Fault(status, body, {"content-type": "application/json"} | headers)


def blocks(request):
    return [
        *request.get("system", []),
        *(block for m in request["messages"] for block in m["content"]),
    ]


def objection(request):
    if unknown := set(request) - FIELDS:
        return f"{unknown} is not supported"
    if request["messages"][-1]["role"] != "user":
        return "prefill is not supported"
    if sum("cache_control" in block for block in blocks(request)) > 4:
        return "at most 4 cache breakpoints"
    if not all(block["text"].strip() for block in blocks(request)):
        return "text blocks must not be empty"
    wanted = request.get("output_config")
    return schema_objection(wanted["format"]["schema"]) if wanted else None


def schema_objection(schema):
    if BOUNDS & set(schema):
        return f"{BOUNDS & set(schema)} is not supported"
    properties = schema.get("properties", {})
    if schema.get("type") == "object" and schema.get("additionalProperties") is not False:
        return "additionalProperties must be false"
    if set(properties) != set(schema.get("required", ())) or "reasoning" in properties:
        return "every field must be required, and none may ask for reasoning"
    inner = [
        *properties.values(),
        *schema.get("$defs", {}).values(),
        *filter(None, [schema.get("items")]),
    ]
    return next(filter(None, map(schema_objection, inner)), None)


class ModelServer(ThreadingHTTPServer):
    """Answers from `script` first, and then from `answer`. Each may be a function of the prompt."""

    request_queue_size = 64

    def __init__(self, least_cached=1024):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script, self.answer, self.seconds = [], sensible, 0
        self.requests, self.prompts, self.usages, self.times = [], [], [], []
        self.answers_as = None
        self.cache, self.least_cached = set(), least_cached
        self.lock, self.open, self.most_open = threading.Lock(), 0, 0
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    @property
    def environment(self):
        return {
            "ANTHROPIC_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{self.server_port}",
        }

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def usage(self, request):
        """Caches exact prefixes, by model, at breakpoints that are long enough."""
        prefix, count, read, cached = request["model"], 0, 0, 0
        for block in blocks(request):
            prefix, count = prefix + block["text"], count + tokens(block["text"])
            if "cache_control" in block and count >= self.least_cached:
                read, cached = count if prefix in self.cache else read, count
                self.cache.add(prefix)
        return {
            "input_tokens": count - cached,
            "cache_creation_input_tokens": cached - read,
            "cache_read_input_tokens": read,
            "output_tokens": 1,
        }


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        prompt = "\n".join(block["text"] for block in blocks(request))
        with server.lock:
            server.requests.append(request)
            server.prompts.append(prompt)
            server.times.append(time.monotonic())
            server.usages.append(usage := server.usage(request))
            answer = self.refusal(request) or (
                server.script.pop(0) if server.script else server.answer
            )
            server.open += 1
            server.most_open = max(server.most_open, server.open)
        answer = answer(prompt) if callable(answer) else answer
        time.sleep(server.seconds)
        with server.lock:
            server.open -= 1
        if not isinstance(answer, Fault):
            answer = Fault(body=answer if isinstance(answer, str) else json.dumps(answer))
        with suppress(ConnectionError):
            self.send_response(answer.status)
            for name, value in (answer.headers or {"content-type": "text/event-stream"}).items():
                self.send_header(name.replace("_", "-"), value)
            self.end_headers()
            if answer.headers:
                self.wfile.write(answer.body.encode())
            else:
                self.stream(server.answers_as or request["model"], usage, answer)

    def refusal(self, request):
        key = self.headers["x-api-key"] or self.headers.get("authorization", "").removeprefix(
            "Bearer "
        )
        if key != KEY:
            return error(401, f"invalid key {key}")
        if self.path != "/v1/messages" or request["model"] not in MODELS:
            return error(404, f"model: {request['model']}")
        return (cause := objection(request)) and error(400, cause)

    def event(self, kind, **data):
        self.wfile.write(f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n".encode())

    def stream(self, model, usage, answer):
        self.event(
            "message_start",
            message={
                "id": "m",
                "type": "message",
                "role": "assistant",
                "model": model,
                "content": [],
                "usage": usage,
            },
        )
        self.event(
            "content_block_start",
            index=0,
            content_block={
                "type": "thinking",
                "thinking": json.dumps(verdict("tie")),
                "signature": "",
            },
        )
        self.event("content_block_stop", index=0)
        self.event("content_block_start", index=1, content_block={"type": "text", "text": ""})
        self.event(
            "content_block_delta", index=1, delta={"type": "text_delta", "text": answer.body}
        )
        if answer.ending == "error":
            self.event("error", error={"type": "overloaded_error", "message": "Overloaded"})
        for _ in range(200 if answer.ending == "pings" else 0):
            self.event("ping")
            time.sleep(0.1)
        if answer.ending is None:
            self.event("content_block_stop", index=1)
            self.event(
                "message_delta", delta={"stop_reason": answer.stop}, usage={"output_tokens": 100}
            )
            self.event("message_stop")
