"""Builds a task's Dockerfile with BuildKit, as Compose does for Harbor, through the engine's API alone."""

import base64
import gzip
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from string import Template

import docker
from docker.errors import DockerException
from docker.utils.json_stream import json_stream

from goldgate_contracts.kinds.machines import Build
from goldgate_infra.errors import GoldgateError
from goldgate_infra.tars import files_in, with_files

_SILENT_SECONDS = 3600
_BUILDKIT_NETWORKS = {"bridge": "default", "none": "none", "host": "host"}
_SYNTAX = re.compile(r"\A((?:#.*=.*\n)*?)#[ \t]*syntax[ \t]*=[ \t]*(\S+).*\n", re.IGNORECASE)
_OWN_SYNTAX = re.compile(r"(docker\.io/)?docker/dockerfile(-upstream)?([:@].*)?")
_UNSAFE_RUN = re.compile(r"""^\s*RUN\s+(?:--\S+\s+)*?(--network=\W*host|--security=\W*insecure)""", re.I | re.M)
_LOGS_FIELD, _MESSAGE_FIELD = 3, 4


def build_image(client: docker.DockerClient, build: Build, context: bytes, tag: str, network: str) -> None:
    text = _dockerfile_in(context, build)
    images = _images_named(text, build.args)
    by_id = {image for image in images if image.startswith("sha256:")}
    for image in images - by_id:
        # Only Docker's own client can lend BuildKit a login to a registry, so the engine fetches the images first.
        with suppress(DockerException):  # The build then says which image is missing.
            if not client.images.list(name=image):
                client.images.pull(image)
    options = {"t": tag, "dockerfile": build.dockerfile, "target": build.target, "buildargs": json.dumps(build.args)}
    # Only the classic builder can join a network that has a name, or start from an image's id.
    needs_classic = by_id or network not in _BUILDKIT_NETWORKS
    builder = {"networkmode": network} if needs_classic else {"version": 2, "networkmode": _BUILDKIT_NETWORKS[network]}
    # The engine takes a plain tar that begins with a long header for a Dockerfile, and always knows gzip.
    body = gzip.compress(with_files(context, {build.dockerfile: text.encode()}), compresslevel=1)
    url = f"{client.api.base_url}/v{client.api.api_version}/build"
    parameters = {**options, **builder, "forcerm": True}
    with client.api.post(url, data=body, params=parameters, stream=True, timeout=_SILENT_SECONDS) as response:
        log = b""
        for message in json_stream(response.iter_content(None)):
            log = (log + _printed(message))[-600:]
            if problem := message.get("error") or message.get("message"):
                last_lines = [*log.decode(errors="replace").strip().splitlines()[-3:], problem[-400:]]
                raise GoldgateError(f"Its Dockerfile did not build: {' → '.join(last_lines)}{_advice(text, problem)}")


def _dockerfile_in(context: bytes, build: Build) -> str:
    """Return the Dockerfile without its `syntax` line. That names an image to pull, and the engine has its own."""
    content = files_in(context).get(build.dockerfile)
    if not content:
        raise GoldgateError(f"Its {build.dockerfile} is missing, empty or a link.")
    text = content.decode("utf-8-sig", errors="replace")
    if (syntax := _SYNTAX.match(text)) and not _OWN_SYNTAX.fullmatch(syntax[2]):
        raise GoldgateError(f"Its Dockerfile asks to be built by {syntax[2]}, and goldgate runs only Docker's builder.")
    if unsafe := _UNSAFE_RUN.search(_joined(text)):
        raise GoldgateError(f"Its Dockerfile has RUN {unsafe[1]}, which would reach the host.")
    return _SYNTAX.sub(r"\1", text)


def _joined(text: str) -> str:
    return re.sub(r"\\[ \t\r]*\n", "", re.sub(r"(?m)^[ \t]*#.*\n", "", text))


def _images_named(text: str, args: Mapping[str, str]) -> set[str]:
    text = _joined(text)
    variables = dict(re.findall(r"""(?im)^\s*ARG\s+(\w+)=["']?([^\s"']*)""", text)) | dict(args)
    stages = {"scratch", *re.findall(r"(?im)^\s*FROM\s.*\sAS\s+(\S+)", text.lower())}
    names = re.findall(r"(?im)^\s*(?:FROM\s+(?:--\S+\s+)*|COPY\s+(?:--\S+\s+)*?--from=)(\S+)", text)
    return {
        Template(name).safe_substitute(variables) for name in names if name.lower() not in stages and not name.isdigit()
    }


def _advice(text: str, problem: str) -> str:
    uses_newer_syntax = re.search(r"(?im)^\s*(RUN|COPY)\s.*(<<|--link)", text) and "parse error" in problem
    return ". Here-documents and --link take Docker 23 or later." if uses_newer_syntax else ""


def _printed(message: Mapping[str, object]) -> bytes:
    """BuildKit sends what a step prints inside a protocol buffer."""
    if message.get("id") != "moby.buildkit.trace":
        return str(message.get("stream", "")).encode()
    logs = _fields(base64.b64decode(str(message["aux"])), _LOGS_FIELD)
    return b"".join(text for log in logs for text in _fields(log, _MESSAGE_FIELD))


def _fields(message: bytes, wanted: int) -> Iterator[bytes]:
    """Yield the values of one field. These messages hold only numbers, and values that follow their length."""
    position = 0

    def number() -> int:
        nonlocal position
        start = position
        while message[position] & 0x80:
            position += 1
        position += 1
        return sum((byte & 0x7F) << 7 * place for place, byte in enumerate(message[start:position]))

    while position < len(message):
        (field, wire_type), length = divmod(number(), 8), number()
        if wire_type:
            if field == wanted:
                yield message[position : position + length]
            position += length
