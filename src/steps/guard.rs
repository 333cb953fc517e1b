//! The file that makes every plan fail while the state is unedited, where no `removed` block can protect the objects.

pub const FILE_NAME: &str = "tfhop-guard.tf";

pub const TEXT: &str = r#"# Written by tfhop. Until the state is edited, a plan of this code would destroy or duplicate objects, so this
# makes it fail. `tfhop state apply` deletes the file when every state is ready; commit the deletion.

variable "tfhop_state_is_edited" {
  type    = bool
  default = false

  validation {
    condition     = var.tfhop_state_is_edited
    error_message = "The state must be edited first: run tfhop-steps.sh if it is there, or else `tfhop state apply`."
  }
}
"#;
