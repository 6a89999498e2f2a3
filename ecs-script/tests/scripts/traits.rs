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

#[deny(deprecated)]
#[forbid(unsafe_code)]
mod outdated {
    #[derive(ecs::Component, ecs_script::Columns)]
    #[deprecated]
    pub struct Old(#[deprecated] pub f32, pub Named);

    #[derive(ecs_script::Columns)]
    pub struct Named {
        #[deprecated]
        pub old: f32,
    }
}

#[test]
#[expect(deprecated)]
fn a_deprecated_type_derives_its_columns_without_a_warning_where_unsafe_code_is_forbidden() {
    let folder = tempfile::tempdir().unwrap();
    Scripts::builder(folder.path()).expose::<outdated::Old>("Old").build().unwrap();
}
