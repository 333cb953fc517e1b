#!/usr/bin/env python3
"""Times tfhop on generated input, each shape at two sizes a factor of ten apart. Runs no provider and no network.

usage: offline.py TFHOP [SHAPE...]     (with `terraform` on PATH, the monorepo is also timed beside `terraform fmt`)
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

STACK = Path(__file__).resolve().parents[2] / "fixtures/bench/stack"
UPGRADE = "upgrade --provider azurerm --from 2.99.0 --to 4.74.0 --no-verify --dry-run --format json".split()
RUNS = 3

SUBNET = """
# Subnet {n}.
resource "azurerm_subnet" "s{n}" {{
  name                 = "s{n}"
  resource_group_name  = var.group
  virtual_network_name = azurerm_subnet.s{previous}.virtual_network_name
  address_prefix       = cidrsubnet(azurerm_subnet.s{previous}.address_prefix, 1, 1)
}}
"""
PLAN = """provider "azurerm" {
  features {}
}

resource "azurerm_app_service_plan" "many" {
  count    = var.plans
  name     = "plan-${count.index}"
  kind     = "Linux"
  reserved = true

  sku {
    tier = "Standard"
    size = "S1"
  }
}
"""
PARENT = """locals {
  env = read_terragrunt_config(find_in_parent_folders("env.hcl")).locals
}

generate "versions" {
  path      = "versions.tf"
  if_exists = "overwrite_terragrunt"
  contents  = <<EOT
# For ${local.env.name}.
VERSIONS
EOT
}

inputs = {
  prefix = "${local.env.name}${basename(get_terragrunt_dir())}"
}
"""
UNIT = """include "root" {{
  path = find_in_parent_folders("root.hcl")
}}

terraform {{
  source = "${{get_parent_terragrunt_dir()}}/modules//stack-{module}"
}}
{dependency}
inputs = {{
  subnets    = {{ aks = {{ cidr = "10.20.0.0/24", private_endpoints = true }} }}
  node_pools = {{ main = {{ vm_size = "B2s", availability_zones = [{zone}], enable_auto_scaling = true }} }}
  plan_sku   = {{ tier = "Standard", size = "S1" }}
  databases  = ["orders"]
}}
"""
DEPENDENCY = """
dependency "before" {{
  config_path = "{path}"
}}
"""
LOCK = """provider "registry.terraform.io/hashicorp/azurerm" {
  version = "2.99.0"
}
"""


def monorepo(top: Path, roots: int) -> list[str]:
    for n in range(roots):
        shutil.copytree(STACK, top / f"team-{n // 50}" / f"stack-{n}")
    return UPGRADE


def shared(top: Path, roots: int) -> list[str]:
    shutil.copytree(STACK / "modules", top / "modules")
    for n in range(roots):
        root = top / f"team-{n // 50}" / f"stack-{n}"
        shutil.copytree(STACK, root, ignore=shutil.ignore_patterns("modules"))
        main = root / "main.tf"
        main.write_text(main.read_text().replace('"./modules/', '"../../modules/'))
    return UPGRADE


def units(top: Path, count: int) -> list[str]:
    """Terragrunt units over ten shared modules, each depending on the one before, with a generated pin and provider."""
    for n in range(10):
        shutil.copytree(STACK, top / "modules" / f"stack-{n}", ignore=shutil.ignore_patterns("versions.tf"))
    (top / "root.hcl").write_text(PARENT.replace("VERSIONS", (STACK / "versions.tf").read_text()))
    for n in range(count):
        unit = top / "live" / f"team-{n // 10}" / f"unit-{n}"
        unit.mkdir(parents=True)
        (unit.parent / "env.hcl").write_text(f'locals {{\n  name = "team{n // 10}"\n}}\n')
        before = max(n - 1, 0)
        dependency = DEPENDENCY.format(path=f"../../team-{before // 10}/unit-{before}") if n else ""
        zone = "dependency.before.outputs.egress_zone" if n else '"1"'
        (unit / "terragrunt.hcl").write_text(UNIT.format(module=n % 10, dependency=dependency, zone=zone))
        (unit / ".terraform.lock.hcl").write_text(LOCK)
    return UPGRADE


def subnets(numbers: range) -> str:
    return "".join(SUBNET.format(n=n, previous=n // 2) for n in numbers)


def module(top: Path, resources: int) -> list[str]:
    for start in range(0, resources, 100):
        (top / f"part-{start}.tf").write_text(subnets(range(start, start + 100)))
    return UPGRADE


def file(top: Path, kilobytes: int) -> list[str]:
    (top / "main.tf").write_text(subnets(range(kilobytes * 1000 // len(subnets(range(9999, 10000))))))
    return UPGRADE


def attributes(n: int) -> dict[str, object]:
    plans = "/subscriptions/0/resourceGroups/shop/providers/Microsoft.Web/serverfarms"
    return {"id": f"{plans}/plan-{n}", "name": f"plan-{n}", "resource_group_name": "shop", "kind": "linux"}


def state(top: Path, instances: int) -> list[str]:
    resource = {
        "mode": "managed",
        "type": "azurerm_app_service_plan",
        "name": "many",
        "provider": 'provider["registry.terraform.io/hashicorp/azurerm"]',
        "instances": [{"index_key": n, "schema_version": 0, "attributes": attributes(n)} for n in range(instances)],
    }
    header = {"version": 4, "terraform_version": "1.9.0", "serial": 1, "lineage": "bench", "outputs": {}}
    (top / "terraform.tfstate").write_text(json.dumps(header | {"resources": [resource]}))
    (top / "main.tf").write_text(PLAN)
    return UPGRADE


def plan(top: Path, instances: int) -> list[str]:
    def change(n: int) -> dict[str, object]:
        before = attributes(n)
        after = before | {"kind": "other"} if n % 10 == 0 else before
        actions = ["no-op" if after == before else "update"]
        change = {"actions": actions, "before": before, "after": after}
        return {"address": f"azurerm_app_service_plan.many[{n}]", "change": change}

    changes = [change(n) for n in range(instances)]
    resources = [{"address": each["address"], "values": attributes(n)} for n, each in enumerate(changes)]
    prior = {"values": {"root_module": {"resources": resources}}}
    document = {"format_version": "1.2", "planned_values": {}, "resource_changes": changes, "prior_state": prior}
    (top / "plan.json").write_text(json.dumps(document))
    (top / "main.tf").write_text(PLAN)
    return ["verify", "--plan", "plan.json", "--baseline", "plan.json", "--format", "json"]


SHAPES: dict[str, tuple[Callable[[Path, int], list[str]], tuple[int, ...], str]] = {
    "small": (monorepo, (1,), "root"),
    "monorepo": (monorepo, (100, 1000), "roots"),
    "shared": (shared, (100, 1000), "roots"),
    "units": (units, (50, 500), "units"),
    "module": (module, (2000, 20000), "resources"),
    "file": (file, (1000, 10000), "kB"),
    "state": (state, (5000, 50000), "instances"),
    "plan": (plan, (5000, 50000), "instances"),
}


def measure(command: list[str], directory: Path, statuses: tuple[int, ...]) -> tuple[float, int]:
    """The median wall time in seconds, and the peak memory in MiB."""
    times, peak = [], 0
    for _ in range(RUNS):
        with tempfile.TemporaryFile() as output:
            started = time.monotonic()
            _, status, usage = os.wait4(subprocess.Popen(command, cwd=directory, stdout=output).pid, 0)
            times.append(time.monotonic() - started)
        peak = max(peak, usage.ru_maxrss // 1024)
        if os.waitstatus_to_exitcode(status) not in statuses:
            sys.exit(f"{' '.join(command)} failed")
    return statistics.median(times), peak


def main() -> None:
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(SHAPES):
        sys.exit(f"{__doc__}\nshapes: {' '.join(SHAPES)}")
    tfhop = str(Path(sys.argv[1]).resolve())
    for shape in sys.argv[2:] or SHAPES:
        generate, sizes, unit = SHAPES[shape]
        previous = 0.0
        for size in sizes:
            with tempfile.TemporaryDirectory() as temp:
                # A child's peak memory starts at its parent's, so the input is made in another process.
                if (maker := os.fork()) == 0:
                    Path(temp, ".arguments").write_text("\n".join(generate(Path(temp), size)))
                    os._exit(0)
                os.waitpid(maker, 0)
                arguments = Path(temp, ".arguments").read_text().splitlines()
                seconds, memory = measure([tfhop, *arguments], Path(temp), (0,))
                line = f"{shape:9}{size:6} {unit:10}{seconds:7.3f} s {memory:5} MiB"
                line += f"   {seconds / previous:.1f} times the smaller" if previous else ""
                if shape == "monorepo" and previous and shutil.which("terraform"):
                    fmt, _ = measure(["terraform", "fmt", "-check", "-recursive"], Path(temp), (0,))
                    line += f"; terraform fmt takes {fmt:.1f} s, {fmt / seconds:.1f} times as long"
                print(line, flush=True)
                previous = seconds


if __name__ == "__main__":
    main()
