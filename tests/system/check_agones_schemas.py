#!/usr/bin/python3
"""Holds deploy/agones, and the tests' stand-in sidecar, against the schemas of an Agones checkout.

Usage: tests/system/check_agones_schemas.py PATH_TO_AGONES
"""

import json
import re
import sys
from pathlib import Path

import jsonschema
import yaml

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.agones import FLEET, MANIFESTS, Cluster  # noqa: E402

# Every call that the relay makes.
SIDECAR_CALLS = [
    ("PUT", "/metadata/annotation", {"key": "public-key", "value": "KEY"}),
    ("POST", "/health", {}),
    ("POST", "/ready", {}),
    ("POST", "/allocate", {}),
    ("GET", "/gameserver", None),
    ("GET", "/v1beta1/counters/rooms", None),
    ("PATCH", "/v1beta1/counters/rooms", {"countDiff": "1"}),
    ("PATCH", "/v1beta1/counters/rooms", {"capacity": "0"}),
    ("POST", "/shutdown", {}),
]
GO_SCALARS = {"string": "string", "int64": "integer", "int32": "integer", "bool": "boolean"}


def strict(schema):
    """Kubernetes drops a misspelt field without a word. Here it is an error."""
    if not isinstance(schema, dict):
        return schema
    result = {key: strict(value) for key, value in schema.items() if key != "properties"}
    # The body of a PATCH is said to require the request that it is itself a part of.
    if result.get("required") == ["counterUpdateRequest"]:
        del result["required"]
    if "properties" in schema:
        result["properties"] = {key: strict(value) for key, value in schema["properties"].items()}
        result.setdefault("additionalProperties", False)
    return result


def custom_resources(agones):
    documents = yaml.load_all((agones / "install/yaml/install.yaml").read_text(), yaml.CSafeLoader)
    return {
        (f"{crd['spec']['group']}/{version['name']}", crd["spec"]["names"]["kind"]):
            strict(version["schema"]["openAPIV3Schema"])["properties"]
        for crd in documents if crd and crd["kind"] == "CustomResourceDefinition"
        for version in crd["spec"]["versions"]
    }


def go_schema(source, name):
    """An allocation is not a custom resource: its only schema is the Go type."""
    name = re.sub(r"^\*?(\w+\.)?", "", name)
    if name in GO_SCALARS:
        return {"type": GO_SCALARS[name]}
    if name.startswith("[]"):
        return {"type": "array", "items": go_schema(source, name[2:])}
    if name.startswith("map[string]"):
        return {"type": "object", "additionalProperties": go_schema(source, name[11:])}
    struct = re.search(rf"^type {name} struct {{(.*?)^}}", source, re.M | re.S)
    if not struct:
        return {"enum": re.findall(rf'^\s*\w+ {name} = "(\w+)"', source, re.M)}
    fields = {"matchLabels": {"type": "object"}} if "LabelSelector `" in struct[1] else {}
    for go_type, field in re.findall(r'^\s*\w+ +(\S+) +`json:"(\w+)', struct[1], re.M):
        fields[field] = go_schema(source, go_type)
    return {"type": "object", "properties": fields, "additionalProperties": False}


def manifest_checks(agones):
    resources = custom_resources(agones)
    for name in ["fleet.yaml", "autoscaler.yaml"]:
        manifest = yaml.safe_load((MANIFESTS / name).read_text())
        yield name, manifest["spec"], resources[manifest["apiVersion"], manifest["kind"]]["spec"]

    game_server = resources["agones.dev/v1", "GameServer"]
    *_, backend = yaml.safe_load_all((MANIFESTS / "backend.yaml").read_text())
    yield ("backend.yaml's pod", backend["spec"]["template"],
           game_server["spec"]["properties"]["template"])

    source = "".join(path.read_text() for path in (agones / "pkg/apis").rglob("*.go"))
    allocation = json.loads((MANIFESTS / "allocation.json").read_text())
    yield "allocation.json", allocation["spec"], go_schema(source, "GameServerAllocationSpec")

    server = Cluster().add_game_server()
    server.port = FLEET["spec"]["template"]["spec"]["ports"][0]["containerPort"]
    yield "the stand-in's GameServer", server.status(), game_server["status"]


def sidecar_checks(agones):
    operations, definitions = {}, {}
    for name in ["sdk", "beta"]:
        swagger = json.loads((agones / f"sdks/swagger/{name}.swagger.json").read_text())
        definitions |= strict(swagger["definitions"])
        for path, methods in swagger["paths"].items():
            for method, operation in methods.items():
                operations[method.upper(), re.sub("{.*}", "rooms", path)] = operation

    server = Cluster().add_game_server()
    for method, path, body in SIDECAR_CALLS:
        operation = operations[method, path]
        for parameter in operation.get("parameters", []):
            if parameter["in"] == "body":
                schema = strict(parameter["schema"]) | {"definitions": definitions}
                yield f"{method} {path}", body, schema
        status, answer = server.route(method, path, body)
        schema = operation["responses"][str(status)]["schema"] | {"definitions": definitions}
        yield f"the answer to {method} {path}", answer, schema


def main():
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    agones, failed = Path(sys.argv[1]), False
    for name, value, schema in [*manifest_checks(agones), *sidecar_checks(agones)]:
        errors = list(jsonschema.Draft4Validator(schema).iter_errors(value))
        print("FAILED" if errors else "ok", name)
        for error in errors:
            print(f"  {error.json_path}: {error.message}")
            failed = True
    sys.exit(failed)


if __name__ == "__main__":
    main()
