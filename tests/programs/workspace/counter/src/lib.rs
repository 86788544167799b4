use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

pub fn add_one(count: &AtomicU32) {
    count.store(count.load(SeqCst) + 1, SeqCst);
}

#[test]
fn has_cargos_variables() {
    let value = |name| std::env::var(name).unwrap();
    assert_eq!(value("CARGO_PKG_NAME"), "counter");
    assert_eq!([value("FROM_THE_SCRIPT"), value("FROM_THE_CONFIG")], ["yes", "yes"]);
    assert!(std::path::Path::new(&value("OUT_DIR")).is_dir());
    assert!(std::env::current_exe().unwrap().to_str().unwrap().contains("deps/counter-"));
    assert!(std::fs::exists("build.rs").unwrap());
}
