//! The spellings of a provider's address, `host/namespace/type`.

pub const TERRAFORM_REGISTRY: &str = "registry.terraform.io";

pub const OPENTOFU_REGISTRY: &str = "registry.opentofu.org";

/// A provider's address as rule packs spell it: without the host, if that is a public registry.
pub fn short(address: &str) -> &str {
    match address.split_once('/') {
        Some((TERRAFORM_REGISTRY | OPENTOFU_REGISTRY, rest)) => rest,
        _ => address,
    }
}

/// `random` of `hashicorp/random`.
pub fn type_of(address: &str) -> &str {
    address.rsplit('/').next().unwrap_or(address)
}
