//! Fields of Rust components, in each storage. `Field::of` is unsafe, which the tests of the API forbid.

use ecs::prelude::*;
use ecs::{Field, Scalar, ScalarType};
use std::mem::offset_of;
use std::time::Duration;

/// More than one chunk.
const ROWS: usize = 1500;

macro_rules! in_storage {
    ($test:ident $($option:ident)?) => {
        #[test]
        fn $test() {
            #[derive(Component, Clone, Copy, PartialEq, Debug)]
            #[component($($option)?)]
            struct Unit { small: i16, flag: bool, wide: f64, target: Entity }

            #[derive(Resource, Default)]
            struct Changes(usize);

            #[exclusive]
            fn count(changed: Query<(), Changed<Unit>>, mut changes: ResMut<Changes>) {
                changes.0 = changed.count();
            }

            // SAFETY: each offset is that of a field of this type, which any value of that may fill.
            let [small, flag, wide, target] = unsafe {
                [
                    Field::of::<Unit>("small", offset_of!(Unit, small), ScalarType::I16),
                    Field::of::<Unit>("flag", offset_of!(Unit, flag), ScalarType::Bool),
                    Field::of::<Unit>("wide", offset_of!(Unit, wide), ScalarType::F64),
                    Field::of::<Unit>("target", offset_of!(Unit, target), ScalarType::Entity),
                ]
            };
            let (mut world, mut schedule) = (World::new(), Schedule::builder().add(count).build().unwrap());
            world.init_resource::<Changes>();
            let unit = |row: usize| Unit { small: -(row as i16), flag: false, wide: f64::NAN, target: Entity::PLACEHOLDER };
            let entities: Vec<_> = world.spawn_batch((0..ROWS).map(unit)).collect();
            let id = world.archetypes().find(|table| !table.is_empty()).unwrap().id();
            let mut changes = |world: &mut World| {
                schedule.tick(world, Duration::ZERO).unwrap();
                world.resource::<Changes>().0
            };
            assert_eq!(changes(&mut world), ROWS);

            let mut bytes = vec![0; (ROWS - 2) * 2];
            assert!(world.archetype(id).unwrap().read_field(&small, 2, &mut bytes));
            assert!(bytes.as_chunks().0.iter().map(|&it| i16::from_ne_bytes(it)).eq((2..ROWS).map(|row| unit(row).small)));
            assert!(!world.archetype(id).unwrap().field_differs(&small, 2, &bytes));
            assert!(world.archetype(id).unwrap().field_differs(&small, 1, &bytes));

            // Only what differs counts as changed, and another NaN does not.
            let numbers = [-f64::NAN, 0.5, f64::NAN].map(f64::to_ne_bytes);
            assert!(world.write_field(id, &small, 2, &bytes) && world.write_field(id, &wide, 1023, numbers.as_flattened()));
            assert_eq!(changes(&mut world), 1);

            // Bytes that are no value of the type are made one.
            assert!(world.write_field(id, &flag, 1024, &[7]) && world.write_field(id, &target, 1024, &[0; 8]));
            assert_eq!(*world.get::<Unit>(entities[1024]).unwrap(), Unit { flag: true, wide: 0.5, ..unit(1024) });

            assert!(world.set_field(entities[9], &target, Scalar::Entity(entities[3])));
            assert_eq!(world.get::<Unit>(entities[9]).unwrap().target, entities[3]);
            assert_eq!(world.get_field(entities[9], &target), Some(Scalar::Entity(entities[3])));
            for misfit in [Scalar::Number(0.5), Scalar::Number(40_000.0), Scalar::Bool(true)] {
                assert!(!world.set_field(entities[8], &small, misfit));
            }
            assert_eq!(changes(&mut world), 2);

            let too_many = std::panic::AssertUnwindSafe(|| world.write_field(id, &flag, ROWS - 1, &[0, 0]));
            assert!(std::panic::catch_unwind(too_many).is_err());
            world.remove::<Unit>(entities[0]);
            assert_eq!(world.get_field(entities[0], &small), None);
        }
    };
}

in_storage!(fields_of_a_whole_component_are_read_and_written_in_bulk);
in_storage!(fields_of_a_split_component_are_read_and_written_in_bulk split);
in_storage!(fields_of_a_sparse_component_are_read_and_written_in_bulk sparse);
