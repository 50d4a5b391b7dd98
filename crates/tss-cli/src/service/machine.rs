//! `init`, `backup` and `restore`.

use std::path::Path;

use anyhow::Result;
use serde_json::json;
use tss::{
    PartyId,
    node::{Client, Home, check_role},
};

use super::{
    arguments::Init,
    output::{Output, note},
    unlock::Unlock,
};

pub(super) fn init(home: &Home, arguments: Init, output: Output) -> Result<()> {
    let Init { id, name, address, role, unlock } = arguments;
    let (id, role) = (PartyId::new(id)?, role.as_str().to_lowercase());
    check_role(tss::SCHEMES, &role)?;
    home.require_empty()?;
    let machine = home.create(id, name, &role, address.as_deref(), &*unlock.new_lock()?)?;
    note(format!(
        "Made {} in {:?}. Its entry, which machine.toml there repeats, is public.\n\
         Put every machine's entry into roster.toml there, and run `tss node`.",
        machine.name, home.0
    ));
    output.show(json!({ "id": id, "name": machine.name, "entry": machine.to_string() }), machine)
}

pub(super) async fn backup(
    home: &Home,
    file: &Path,
    unlock: &Unlock,
    output: Output,
) -> Result<()> {
    home.require_store()?;
    match Client::connect(home) {
        Ok(client) => client.backup(file).await?,
        Err(_) => home.open(&*unlock.existing()?)?.backup(file)?,
    }
    let text =
        format!("Wrote {file:?}. It opens as the store does. A refresh or reshare outdates it.");
    output.show(json!({ "backup": file.to_string_lossy() }), text)
}

pub(super) fn restore(home: &Home, file: &Path, unlock: &Unlock, output: Output) -> Result<()> {
    home.require_empty()?;
    let id = home.restore(file, &*unlock.existing()?)?;
    let text = format!(
        "Restored machine {id} in {:?}. Put roster.toml and any policy.toml there, and run `tss node`.\n\
         Make sure that the old machine never runs again. A share that was retired after the backup\n\
         is not retired here, so deal with any cheater first.",
        home.0
    );
    output.show(json!({ "id": id }), text)
}
