
// Appended to the root of each crate in the copy.
#[allow(dead_code)]
mod probe {
    extern crate std;
    use std::{collections::BTreeSet, env, fs, io::Write, sync::Mutex};

    /// Notes that the check `id` has failed, and says whether it is the deleted one.
    fn is_deleted(id: &'static str) -> bool {
        static NOTED: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
        if let Some(log) = env::var_os("FAILED_CHECKS")
            && NOTED.lock().unwrap().insert(id)
        {
            let mut log = fs::File::options().append(true).open(log).unwrap();
            log.write_all(std::format!("{id}\n").as_bytes()).unwrap();
        }
        env::var("DELETED_CHECK").is_ok_and(|deleted| deleted == id)
    }

    pub(crate) fn condition(id: &'static str, passing: bool, value: bool) -> bool {
        if value != passing && is_deleted(id) { passing } else { value }
    }

    pub(crate) fn call<T, E>(id: &'static str, result: Result<T, E>) -> Result<(), E> {
        result.map(drop).or_else(|error| if is_deleted(id) { Ok(()) } else { Err(error) })
    }
}
