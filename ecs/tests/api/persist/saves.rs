//! Saves from earlier programs, and saves as files.

use super::*;
use crate::support::assert_mentions;
use ecs::PersistErrorKind;
use std::fs;

/// The file and its checksum hold for good. A new format version gets a fixture of its own.
#[test]
fn the_save_of_version_1_opens() {
    let (mut loaded, mut expected) = (registry().load_file(fixture("save-v1.bin")).unwrap(), sample_world());
    assert_eq!(registry().write_scene(&loaded).unwrap(), registry().write_scene(&expected).unwrap());
    assert_eq!(registry().checksum(&loaded).unwrap(), 4_461_875_013_762_628_010);
    let time = loaded.resource::<Time>();
    assert_eq!((time.frame(), time.elapsed(), time.overstep_fraction()), (3, Duration::from_millis(30), 0.75));
    assert_eq!(visits(&loaded), visits(&expected));
    assert_eq!(next_ids(&mut loaded), next_ids(&mut expected));
}

#[test]
fn a_save_opens_after_types_are_renamed_and_gain_fields() {
    #[derive(Component, Serialize, Deserialize, PartialEq, Debug)]
    struct Speed {
        y: f64,
        #[serde(default)]
        z: f32,
        #[serde(alias = "x")]
        across: f32,
    }
    #[derive(Component, Serialize, Deserialize, PartialEq, Debug)]
    struct Vitals(u32, #[serde(default)] u32);
    #[derive(Component, Serialize, Deserialize, PartialEq, Debug)]
    struct Ice {
        #[serde(default)]
        ticks: u32,
    }

    let mut world = World::new();
    let gone = world.spawn(Order::Wait);
    world.despawn(gone).unwrap();
    let entity = world.spawn((Velocity { x: 1.0, y: 2.0 }, Health(3), Frozen));
    let mut later = Registry::new();
    later.component::<Ice>("frozen").component::<Vitals>("health").component::<Speed>("velocity");

    let world = later.load(&registry().save(&world).unwrap()).unwrap();
    assert_eq!(world.get::<Speed>(entity), Some(&Speed { y: 2.0, z: 0.0, across: 1.0 }));
    assert_eq!((world.get::<Vitals>(entity), world.get::<Ice>(entity)), (Some(&Vitals(3, 0)), Some(&Ice { ticks: 0 })));
}

#[test]
fn data_that_the_program_no_longer_has_a_place_for_is_an_error() {
    #[derive(Component, Serialize, Deserialize)]
    struct Narrow {
        x: f32,
    }
    #[derive(Component, Serialize, Deserialize)]
    struct Retired {
        x: f32,
        #[serde(default, skip_serializing, rename = "y")]
        _y: serde::de::IgnoredAny,
    }

    let mut world = World::new();
    world.spawn(Velocity { x: 1.0, y: 2.0 });
    let save = registry_of::<Velocity>().save(&world).unwrap();
    let error = registry_of::<Narrow>().load(&save).unwrap_err();
    assert_eq!(error.kind(), PersistErrorKind::Invalid);
    assert_mentions(error, &[r#"entity 0v1, components.it: unknown field "y""#]);
    let error = Registry::new().component::<Velocity>("its").load(&save).unwrap_err();
    assert_mentions(error, &[r#"unknown component "it"; did you mean "its"?"#]);
    assert_eq!(registry_of::<Retired>().load(&save).unwrap().query::<&Retired>().iter().next().unwrap().x, 1.0);
}

#[test]
fn transient_components_are_left_out_and_their_entities_stay() {
    let mut world = World::new();
    let entities = [world.spawn(Any(0_u8)), world.spawn((Health(1), Any(0_u8))), world.spawn(Health(2))];
    let mut registry = registry();
    registry.transient::<Any<u8>>();
    let loaded = registry.load(&registry.save(&world).unwrap()).unwrap();
    assert_eq!(entities.map(|entity| loaded.get::<Health>(entity).copied()), [None, Some(Health(1)), Some(Health(2))]);
    assert_eq!((loaded.len(), loaded.query::<&Any<u8>>().iter().count()), (3, 0));
    assert_eq!(registry.checksum(&loaded).unwrap(), registry.checksum(&world).unwrap());
}

#[test]
fn a_file_is_replaced_whole_or_not_at_all() {
    let folder = empty_folder("replaced");
    let path = folder.join("partie é.sav");
    registry().save_file(&World::new(), &path).unwrap();
    let (old, mut still_open) = (fs::read(&path).unwrap(), fs::File::open(&path).unwrap());

    assert_eq!(Registry::new().save_file(&sample_world(), &path).unwrap_err().path(), Some(&*path));
    assert_eq!(fs::read(&path).unwrap(), old);
    for unwritable in [folder.join("missing/a.sav"), folder.clone(), folder.join("a".repeat(300))] {
        assert_eq!(registry().save_file(&World::new(), unwritable).unwrap_err().kind(), PersistErrorKind::Io);
    }

    registry().save_file(&sample_world(), &path).unwrap();
    assert_eq!(registry().load_file(&path).unwrap().len(), 6);
    let mut read_meanwhile = Vec::new();
    std::io::Read::read_to_end(&mut still_open, &mut read_meanwhile).unwrap();
    assert_eq!(read_meanwhile, old);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
#[cfg(unix)]
fn a_link_and_permissions_outlast_a_save() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = empty_folder("linked");
    let (real, link) = (folder.join("real.json"), folder.join("link.json"));
    fs::write(&real, "[]").unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&real, &link).unwrap();

    registry().write_scene_file(&sample_world(), &link).unwrap();
    assert!(link.is_symlink() && fs::read_to_string(&real).unwrap().contains("Zoë"));
    assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
#[cfg(unix)]
fn a_link_to_a_file_that_does_not_exist_yet_is_written_through() {
    use std::os::unix::fs::symlink;
    let folder = empty_folder("dangling");
    fs::create_dir(folder.join("slots")).unwrap();
    for (link, target) in [("a", "slots/b"), ("slots/b", "../real"), ("lost", "nowhere/real"), ("loop", "loop")] {
        symlink(target, folder.join(link)).unwrap();
    }

    registry().save_file(&sample_world(), folder.join("a")).unwrap();
    assert_eq!(registry().load_file(folder.join("real")).unwrap().len(), 6);
    for link in ["lost", "loop"] {
        assert_eq!(registry().save_file(&World::new(), folder.join(link)).unwrap_err().kind(), PersistErrorKind::Io);
    }
    assert!(["a", "slots/b", "lost", "loop"].iter().all(|link| folder.join(link).is_symlink()));
}
