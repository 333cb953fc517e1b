//! States and steps for the unit tests of the commands.

use serde_json::{Value, json};

use crate::model::{Import, StateEdit, StateSteps};
use crate::terraform::State;

/// A state with lineage `L` and serial 5, and one object for each `TYPE.NAME`.
pub fn state(objects: &[(&str, Value)]) -> State {
    let resource = |(address, attributes): &(&str, Value)| {
        let (type_name, name) = address.split_once('.').unwrap();
        json!({"mode": "managed", "type": type_name, "name": name, "instances": [{"attributes": attributes}]})
    };
    let resources = Vec::from_iter(objects.iter().map(resource));
    let state = json!({"version": 4, "lineage": "L", "serial": 5, "resources": resources});
    State::parse(state.to_string().as_bytes(), "state").unwrap()
}

/// The steps for that state in the default workspace: forget `old.a`, and import it as `new.a`.
pub fn steps() -> StateSteps {
    let (from, to) = ("old.a".parse().unwrap(), "new.a".parse().unwrap());
    let import = Import { rule: "rule".into(), from, to, id: "1".into(), provider: None };
    let edit = StateEdit {
        rule: "rule".into(),
        address: import.from.clone(),
        to: None,
        object: "digest".into(),
        without: Vec::new(),
    };
    let (workspace, lineage) = ("default".into(), "L".into());
    StateSteps { workspace, lineage, edits: vec![edit], imports: vec![import], ..StateSteps::default() }
}
