"""What Azure fills in or hides. These tables are approximations, not recordings."""

import base64
import json
from typing import Any

Json = dict[str, Any]

SUBSCRIPTION, TENANT, CLIENT = (f"00000000-0000-0000-0000-00000000000{n}" for n in (1, 2, 3))
SUFFIX = "standin.test"
STORAGE_SERVICES = ("blob", "queue", "table", "file", "web", "dfs")
HOSTS = ["localhost", "login.microsoftonline.com"] + [f"*.{s}.{SUFFIX}" for s in STORAGE_SERVICES]
KEY = base64.b64encode(b"stand-in").decode()

# Keys of the tables are lower-case resource types without their namespace.
# Properties that Azure accepts but never returns.
WRITE_ONLY = {"administratorLoginPassword", "adminPassword", "secret", "serverAppSecret", "createMode"}

# Children that also appear as a list inside their parent: type -> (child segment, property, flattened).
EMBEDDED = {
    "virtualnetworks": ("subnets", "subnets", False),
    "managedclusters": ("agentPools", "agentPoolProfiles", True),
}

# Properties that Azure fills in when a request leaves them out; {name} is the resource's name.
DEFAULTS: dict[str, Json] = {
    "virtualnetworks": {"privateEndpointVNetPolicies": "Disabled"},
    "publicipaddresses": {"ipAddress": "203.0.113.10"},
    "managedclusters": {
        "fqdn": "{name}.aks." + SUFFIX,
        "kubernetesVersion": "1.22.6",
        "nodeResourceGroup": "MC_{name}",
        "servicePrincipalProfile": {"clientId": "msi"},
        "supportPlan": "KubernetesOfficial",
        "autoUpgradeProfile": {"nodeOSUpgradeChannel": "None"},
        "networkProfile": {
            "networkPlugin": "kubenet",
            "loadBalancerSku": "Standard",
            "outboundType": "loadBalancer",
            "serviceCidr": "10.0.0.0/16",
            "dnsServiceIP": "10.0.0.10",
            "dockerBridgeCidr": "172.17.0.1/16",
        },
    },
    "managedclusters/agentpools": {
        "maxPods": 30,
        "osDiskSizeGB": 128,
        "osDiskType": "Managed",
        "osSKU": "Ubuntu",
        "kubeletDiskType": "OS",
        "orchestratorVersion": "1.22.6",
    },
    "serverfarms": {"maximumElasticWorkerCount": 1, "maximumNumberOfWorkers": 10},
    "sites": {
        "defaultHostName": "{name}.app." + SUFFIX,
        "state": "Running",
        "clientCertMode": "Required",
        "keyVaultReferenceIdentity": "SystemAssigned",
        "outboundIpAddresses": "203.0.113.20",
        "possibleOutboundIpAddresses": "203.0.113.20",
    },
    "servers": {
        "fullyQualifiedDomainName": "{name}.sql." + SUFFIX,
        "state": "Ready",
        "publicNetworkAccess": "Enabled",
        "restrictOutboundNetworkAccess": "Disabled",
    },
    "servers/databases": {
        "status": "Online",
        "collation": "SQL_Latin1_General_CP1_CI_AS",
        "maxSizeBytes": 250 * 2**30,
        "readScale": "Disabled",
        "requestedBackupStorageRedundancy": "Geo",
        "isLedgerOn": False,
    },
    "storageaccounts": {
        "allowBlobPublicAccess": False,
        "minimumTlsVersion": "TLS1_0",
        "primaryEndpoints": {s: f"https://{{name}}.{s}.{SUFFIX}/" for s in STORAGE_SERVICES},
    },
}

# Settings that exist as soon as their parent does: "parent type/path" pattern -> properties.
SETTINGS: dict[str, Json] = {
    "sites/config/web": {
        "scmType": "None",
        "ftpsState": "AllAllowed",
        "minTlsVersion": "1.2",
        "scmMinTlsVersion": "1.0",
        "managedPipelineMode": "Integrated",
        "loadBalancing": "LeastRequests",
        "numberOfWorkers": 1,
        "netFrameworkVersion": "v4.0",
        "autoHealEnabled": False,
    },
    "sites/config/authsettings": {"enabled": False},
    "sites/config/appsettings": {},
    "sites/config/azurestorageaccounts": {},
    "sites/config/connectionstrings": {},
    "sites/config/logs": {
        "applicationLogs": {"fileSystem": {"level": "Off"}, "azureBlobStorage": {"level": "Off"}},
        "httpLogs": {"fileSystem": {"enabled": False}, "azureBlobStorage": {"enabled": False}},
        "failedRequestsTracing": {"enabled": False},
        "detailedErrorMessages": {"enabled": False},
    },
    "sites/config/slotconfignames": {},
    "sites/config/publishingcredentials": {"publishingUserName": "deploy", "publishingPassword": KEY},
    "sites/sourcecontrols/web": {
        "isManualIntegration": False,
        "isMercurial": False,
        "deploymentRollbackEnabled": False,
    },
    "sites/basicpublishingcredentialspolicies/*": {"allow": True},
    "servers/connectionpolicies/default": {"connectionType": "Default"},
    "servers/sqlvulnerabilityassessments/default": {"state": "Disabled"},
    "servers/*auditingsettings/default": {"state": "Disabled"},
    "servers/*securityalertpolicies/default": {"state": "Disabled"},
    "servers/databases/geobackuppolicies/default": {"state": "Enabled"},
    "servers/databases/transparentdataencryption/current": {"state": "Enabled", "status": "Enabled"},
    "servers/databases/backupshorttermretentionpolicies/default": {"retentionDays": 7},
    "servers/databases/backuplongtermretentionpolicies/default": {},
    "storageaccounts/*services/default": {},
}

KUBECONFIG = base64.b64encode(
    json.dumps(
        {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [
                {"name": "c", "cluster": {"server": f"https://aks.{SUFFIX}", "certificate-authority-data": KEY}}
            ],
            "users": [{"name": "u", "user": {"token": KEY, "client-certificate-data": KEY, "client-key-data": KEY}}],
        }
    ).encode()
).decode()

# Answers to POST actions, by last path segment.
ACTIONS: dict[str, Json] = {
    "checknameavailability": {"nameAvailable": True},
    "listkeys": {"keys": [{"keyName": k, "value": KEY, "permissions": "FULL"} for k in ("key1", "key2")]},
    "listcredential": {"properties": {"kubeConfig": KUBECONFIG}},
    "listclusterusercredential": {"kubeconfigs": [{"name": "clusterUser", "value": KUBECONFIG}]},
    "listclusteradmincredential": {"kubeconfigs": [{"name": "clusterAdmin", "value": KUBECONFIG}]},
}
