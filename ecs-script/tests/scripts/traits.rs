//! Standard traits, whichever languages are on.

use ecs_script::Scripts;

#[test]
fn debug_output_names_the_root() {
    let folder = tempfile::tempdir().unwrap();
    let name = folder.path().file_name().unwrap().to_str().unwrap();
    let builder = Scripts::builder(folder.path());
    assert!(format!("{builder:?}").contains(name));
    assert!(format!("{:?}", builder.build().unwrap()).contains(name));
}
