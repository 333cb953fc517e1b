"""The stand-in's resources: PUT stores, GET returns, PATCH merges, DELETE removes, and nothing is validated."""

import copy
import fnmatch
import json
import uuid
from pathlib import Path

from behaviour import ACTIONS, DEFAULTS, EMBEDDED, SETTINGS, TENANT, WRITE_ONLY, Json

Reply = tuple[int, Json | None]


def merge(base: Json, patch: Json) -> Json:
    """Returns base overlaid with patch; null and empty-string values keep what base has."""
    out = copy.deepcopy(base)
    for key, value in patch.items():
        if isinstance(value, dict) and isinstance(out.get(key), dict):
            out[key] = merge(out[key], value)
        elif value not in (None, "") or key not in out:
            out[key] = copy.deepcopy(value)
    return out


def readable(body: Json) -> Json:
    return {k: readable(v) if isinstance(v, dict) else v for k, v in body.items() if k not in WRITE_ONLY}


def with_default_actions(config: Json) -> Json:
    """Unless an app is told otherwise, one access rule makes it deny whatever no rule matches.

    Azure leaves such an action null. The stand-in names the one in effect, so that a plan shows only a real change.
    """
    lists = ("ipSecurityRestrictions", "scmIpSecurityRestrictions")
    return merge({f"{rules}DefaultAction": "Deny" if config.get(rules) else "Allow" for rules in lists}, config)


def parent(path: str) -> str:
    return path.rsplit("/", 2)[0]


def type_of(path: str) -> str:
    """'.../providers/Microsoft.Sql/servers/a/databases/b' -> 'servers/databases'."""
    _, found, rest = path.lower().rpartition("/providers/")
    return "/".join(rest.split("/")[1::2]) if found else path.lower().split("/")[3::2][-1]


def error(status: int, code: str, path: str) -> Reply:
    return status, {"error": {"code": code, "message": f"{code}: {path}"}}


class Cloud:
    """Resources by lower-cased id, since Azure compares ids without regard to case."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.items: dict[str, Json] = json.loads(file.read_text()) if file.exists() else {}

    def save(self) -> None:
        self.file.write_text(json.dumps(self.items, indent=1))

    def below(self, path: str) -> list[Json]:
        return [v for k, v in self.items.items() if k.startswith(path.lower() + "/")]

    def children(self, collection: str) -> list[Json]:
        return [v for k, v in self.items.items() if k.rpartition("/")[0] == collection.lower()]

    def setting(self, path: str) -> Json | None:
        name = "/".join([type_of(path), path.lower().rpartition("/")[2]])
        if parent(path).lower() in self.items:
            return next((v for k, v in SETTINGS.items() if fnmatch.fnmatchcase(name, k)), None)
        return None

    def site_config(self, site: str) -> Json:
        return self.get(site + "/config/web") or {}

    def get(self, path: str, api: str = "") -> Json | None:
        item, kind = copy.deepcopy(self.items.get(path.lower())), type_of(path)
        if item is None:
            setting = self.setting(path)
            return None if setting is None else {"id": path, "properties": setting}
        props = item["properties"]
        if kind in EMBEDDED:
            segment, field, flat = EMBEDDED[kind]
            found = self.children(f"{path}/{segment}")
            props[field] = [{"name": c["name"], **c["properties"]} for c in found] if flat else found
        if kind == "sites":
            props["siteConfig"] = with_default_actions(self.site_config(path)["properties"])
        if kind == "servers/databases" and api.startswith("2014"):
            props["maxSizeBytes"] = str(props["maxSizeBytes"])
        return item

    def put(self, path: str, body: Json) -> None:
        kind, name = type_of(path), path.rpartition("/")[2]
        setting = self.setting(path)
        item: Json = {"id": self.items.get(path.lower(), {}).get("id", path), "name": name}
        item = self.items[path.lower()] = {**readable(body), **item}
        defaults = json.loads(json.dumps(setting or DEFAULTS.get(kind, {})).replace("{name}", name))
        props = item["properties"] = merge(defaults, item.get("properties") or {})
        if setting is None:
            props["provisioningState"] = "Succeeded"
        if "SystemAssigned" in (item.get("identity") or {}).get("type", ""):
            item["identity"].update(tenantId=TENANT, principalId=str(uuid.uuid5(uuid.NAMESPACE_URL, path.lower())))
        if kind in EMBEDDED:
            segment, field, flat = EMBEDDED[kind]
            for child in props.pop(field, None) or []:
                self.put(f"{path}/{segment}/{child['name']}", {"properties": child} if flat else child)
        if kind == "managedclusters" and not props.get("apiServerAccessProfile", {}).get("authorizedIPRanges"):
            props.get("apiServerAccessProfile", {}).pop("authorizedIPRanges", None)
        if kind == "serverfarms":
            sku = item["sku"]
            sku["name"] = sku["size"] = sku.get("name") or sku["size"]
            sku["capacity"] = sku.get("capacity") or 1
        if kind == "sites":
            item.setdefault("kind", "app")
            self.put_site_config(path, props.pop("siteConfig", None) or {})
        if kind == "servers/databases":
            # The 2014 API names the tier in properties; later ones use sku.
            sku = item.get("sku") or {}
            size = sku.get("name") or props.get("requestedServiceObjectiveName") or "S0"
            tier = sku.get("tier") or props.get("edition") or "Standard"
            item["sku"] = {"name": size, "tier": tier}
            props.update(
                requestedServiceObjectiveName=size,
                currentServiceObjectiveName=size,
                edition=tier,
                currentSku=item["sku"],
                maxSizeBytes=int(props["maxSizeBytes"]),
            )
        if kind == "storageaccounts":
            item["sku"]["tier"] = item["sku"]["name"].split("_")[0]

    def put_site_config(self, site: str, config: Json) -> None:
        settings = config.pop("appSettings", None)
        if settings is not None:
            self.put(site + "/config/appsettings", {"properties": {s["name"]: s["value"] for s in settings}})
        self.put(site + "/config/web", merge(self.site_config(site), {"properties": config}))

    def collection(self, path: str) -> list[Json]:
        if path.lower().endswith("/resources"):
            return [v for v in self.below(path.rpartition("/")[0]) if "/" not in type_of(v["id"])]
        if "/resourcegroups/" not in path.lower():
            return [v for v in self.items.values() if type_of(v["id"]) == type_of(path + "/x")]
        return self.children(path)

    def request(self, method: str, path: str, api: str, body: Json) -> Reply:
        segments = path.lower().split("/")[1:]
        if method == "POST":
            if segments[-1] in ACTIONS:
                return 200, ACTIONS[segments[-1]]
            if segments[-1] != "list":
                return error(400, "UnsupportedAction", path)
            method, path = "GET", path.rpartition("/")[0]
        elif method == "GET" and len(segments) % 2:
            return 200, {"value": self.collection(path)}
        if len(segments) < 4:
            return error(404, "UnsupportedPath", path)
        if method == "DELETE":
            for item in [*self.below(path), {"id": path}]:
                self.items.pop(item["id"].lower(), None)
            self.save()
            return 200 if type_of(path) == "resourcegroups" else 204, None
        current = self.get(path, api)
        if method != "PUT" and current is None:
            return error(404, "ResourceNotFound", path)
        if method != "GET":
            self.put(path, merge(current or {}, body) if method == "PATCH" else body)
            self.save()
        answer = self.get(path, api)
        if answer and segments[-2:] == ["config", "web"]:
            answer["properties"] = with_default_actions(answer["properties"])
        return 200, answer
