//! What runs on threads, side by side or fused, and what `explain` says of it.

use crate::support::*;
use ecs::SystemReport;
use ecs::prelude::*;

#[system]
fn copy_to_b(a: &A, b: &mut B) {
    b.0 = a.0;
}

fn reports<M>(systems: impl IntoSystems<M>) -> Vec<SystemReport> {
    eager(4).add(systems).build().unwrap().explain().systems
}

#[test]
fn reduce_merges_in_order_and_never_resets() {
    #[derive(Resource, Default)]
    struct Parts(Vec<Vec<u32>>);

    impl Merge for Parts {
        fn merge(&mut self, other: Self) {
            self.0.extend(other.0);
        }
    }

    #[system(parallel)]
    fn gather(a: &A, mut parts: Reduce<Parts>) {
        parts.0.resize_with(1, Vec::new);
        parts.0[0].push(a.0);
    }

    let [one, four] = [1, 4].map(|threads| {
        let (mut world, mut schedule) = (World::new(), eager(threads).add(gather).build().unwrap());
        spawn_numbered(&mut world, MANY);
        world.insert_resource(Parts(vec![vec![7]]));
        (0..2).for_each(|_| tick(&mut schedule, &mut world));
        world.remove_resource::<Parts>().unwrap().0
    });
    assert!(one.concat().into_iter().eq([7].into_iter().chain(0..MANY).chain(0..MANY)));
    assert!(one.len() > 3, "there is a partial for each chunk, on one thread too");
    assert_eq!(one, four);
}

#[test]
fn per_worker_values_add_up_to_all_the_rows() {
    #[system(parallel)]
    fn count(a: &A, mut counts: PerWorker<Vec<u32>>) {
        counts[a.0 as usize % 2] += 1;
    }

    for threads in [1, 4] {
        let (mut world, mut schedule) = (World::new(), eager(threads).add(count).build().unwrap());
        spawn_numbered(&mut world, MANY);
        world.insert_resource(WorkerLocal::new(|| vec![0_u32; 2]));
        (0..2).for_each(|_| tick(&mut schedule, &mut world));
        let workers = world.resource::<WorkerLocal<Vec<u32>>>();
        assert!(workers.iter().count() <= threads);
        assert_eq!(workers.iter().map(|counts| counts[1]).sum::<u32>(), MANY);
    }
}

#[test]
fn explain_names_what_keeps_a_loop_serial() {
    #[system]
    fn by_local(_a: &A, _count: Local<u32>) {}
    #[system]
    fn by_resource(_a: &A, _total: ResMut<Total>) {}
    #[system]
    fn by_query(_a: &A, _others: Query<&mut B>) {}
    #[system(serial)]
    fn by_request(_a: &A) {}
    #[for_each_pair(Likes)]
    fn by_target(#[target] _idol: &mut A) {}
    #[for_each_pair(Likes)]
    fn by_reading_sources(_own: &mut A, #[target] _other: &A) {}

    let reports = reports((by_local, by_resource, by_query, by_request, by_target, by_reading_sources, increment));
    for (report, cause) in reports.iter().zip(["`_count`", "`_total`", "`_others`", "`serial`", "`_idol`", "`_other`"])
    {
        assert_mentions(report.serial_because.as_ref().unwrap(), &[cause]);
    }
    assert_eq!(reports[6].serial_because, None);
}

#[test]
fn neighbours_fuse_unless_it_could_be_observed() {
    #[system]
    fn sum_all(b: &mut B, _own: &A, all: Query<&A>) {
        b.0 = all.iter().map(|a| a.0).sum();
    }

    assert_eq!(reports((increment, copy_to_b))[0].fused_with, ["copy_to_b"]);
    assert_mentions(reports((increment, sum_all))[1].unfused_because.as_ref().unwrap(), &["`increment`", "`A`"]);
    let unfused = eager(4).fusion(false).add((increment, copy_to_b)).build().unwrap().explain();
    assert!(unfused.systems.iter().all(|system| system.fused_with.is_empty()));
}

#[test]
fn systems_share_a_wave_unless_their_order_could_be_observed() {
    #[exclusive]
    fn reads(_all: Query<&A>) {}
    #[exclusive]
    fn watches(_changed: Query<(), Changed<A>>) {}
    #[exclusive]
    fn reads_world(_world: &World) {}
    #[exclusive]
    fn reads_total(_total: Res<Total>) {}
    #[exclusive]
    fn reduces(_total: Reduce<Total>) {}
    #[exclusive]
    fn pings(_pings: EventWriter<Ping>) {}
    #[exclusive]
    fn reads_pairs(_pairs: PairReader<Likes>) {}
    #[for_each_pair(Likes)]
    fn writes_pairs(#[pair] _likes: &mut Likes) {}

    /// In this order, and in the other.
    fn overlap<M, N>(first: impl IntoSystems<M> + Copy, second: impl IntoSystems<N> + Copy) -> [bool; 2] {
        [reports((first, second)), reports((second, first))].map(|reports| reports[0].wave == reports[1].wave)
    }

    assert_eq!(overlap(reads, reads), [true, true]);
    assert_eq!(overlap(reads, reads_world), [false, false]);
    assert_eq!(overlap(increment, reads_total), [true, true]);
    assert_eq!(overlap(increment, reads), [false, false]);
    assert_eq!(overlap(increment, watches), [false, false]);
    assert_eq!(overlap(increment, reads_world), [false, false]);
    assert_eq!(overlap(writes_pairs, reads_pairs), [false, false]);
    // Output is collected aside, so it disturbs neither an earlier reader nor other output.
    assert_eq!(overlap(reads_total, reduces), [true, false]);
    assert_eq!(overlap(hear, pings), [true, false]);
    assert_eq!(overlap(pings, pings), [true, true]);
}

#[test]
fn fused_systems_take_turns_on_each_chunk() {
    use std::sync::Mutex;

    /// Written behind the scheduler's back, which is the one way to observe fusion.
    #[derive(Resource, Default)]
    struct Turns(Mutex<Vec<u32>>);

    #[system(per_chunk)]
    fn turn<const N: u32>(_a: &[A], turns: Res<Turns>) {
        turns.0.lock().unwrap().push(N);
    }

    for (fusion, expected) in [(true, &[0, 1, 0, 1, 0, 1][..]), (false, &[0, 1])] {
        let mut world = World::new();
        spawn_numbered(&mut world, MANY);
        world.insert_resource(Turns::default());
        tick(&mut eager(1).fusion(fusion).add((turn::<0>, turn::<1>)).build().unwrap(), &mut world);
        let mut turns = world.resource::<Turns>().0.lock().unwrap();
        turns.dedup();
        assert_eq!(*turns, expected);
    }
}

#[test]
fn fusion_changes_nothing_in_a_world_too_large_for_the_cache() {
    /// Enough that fused systems take turns on pieces of chunks, and ending inside a piece.
    const ROWS: u32 = 135_001;

    #[system]
    fn double_some(entity: Entity, mut a: Mut<A>, mut commands: Commands, mut pings: EventWriter<Ping>) {
        if a.0.is_multiple_of(97) {
            pings.write(Ping(a.0));
            commands.insert(entity, Tag);
            a.0 *= 2;
        }
    }
    #[system(per_chunk)]
    fn add_slices(a: &[A], b: &mut [B], mut pings: EventWriter<Ping>) {
        b.iter_mut().zip(a).for_each(|(b, a)| b.0 += a.0 + 1);
        pings.write(Ping(a.len() as u32));
    }
    #[system]
    fn count(b: &B, mut total: Reduce<Total>) {
        total.0 += b.0 % 7;
    }
    #[exclusive]
    fn is_late(time: Res<Time>) -> bool {
        time.frame() > 1
    }

    let [plain, fused @ ..] = [(1, false), (1, true), (4, true)].map(|(threads, fusion)| {
        let mut world = new_world();
        world.spawn_batch((0..ROWS).map(|at| (A(at), B(0))));
        spawn_numbered(&mut world, 100);
        let systems = (double_some, copy_to_b, increment.run_if(is_open), add_slices, count);
        let builder = eager(threads).fusion(fusion).add(systems).add_to(Stage::Last, (hear, watch.active_if(is_late)));
        let mut schedule = builder.build().unwrap();
        assert_eq!(schedule.explain().systems[0].fused_with.len(), if fusion { 4 } else { 0 });
        world.insert_resource(Gate(false));
        (0..2).for_each(|_| tick(&mut schedule, &mut world));

        let rows: Vec<_> = world.query::<(Entity, &A, &B)>().iter().map(|(entity, a, b)| (entity, a.0, b.0)).collect();
        (rows, take_seen::<u32>(&mut world), take_seen::<Entity>(&mut world), world.resource::<Total>().0)
    });
    assert_eq!(plain.2.len(), (ROWS.div_ceil(97) + 2) as usize);
    assert!(fused.iter().all(|result| *result == plain));
}

#[test]
fn explain_reports_access_visits_and_the_vector_level() {
    let mut world = new_world();
    spawn_numbered(&mut world, 5);
    world.spawn_batch([(A(0), B(0)); 3]);
    let mut schedule = Schedule::builder().max_simd(Simd::Baseline).add((copy_to_b, hear)).build().unwrap();
    (0..2).for_each(|_| tick(&mut schedule, &mut world));

    let explanation = schedule.explain();
    let report = &explanation.systems[0];
    assert!(report.name == "copy_to_b" && report.reads == ["A"] && report.writes == ["B"]);
    assert_eq!((report.stage, report.simd, report.runs, report.visited), (Stage::Update, Some(Simd::Baseline), 2, 3));
    assert_eq!(explanation.to_string().lines().count(), 3);
    assert_mentions(explanation, &["copy_to_b", "hear", "baseline", "Ping"]);
}

#[cfg(not(feature = "threads"))]
#[test]
fn without_the_threads_feature_everything_runs_on_the_caller() {
    #[system]
    fn note_thread(_a: &A, threads: Threads, caller: Res<Seen<std::thread::ThreadId>>) {
        assert_eq!(threads.install(|| std::thread::current().id()), caller.0[0]);
    }

    let (mut world, mut schedule) = (World::new(), eager(4).add(note_thread).build().unwrap());
    spawn_numbered(&mut world, MANY);
    world.insert_resource(Seen(vec![std::thread::current().id()]));
    tick(&mut schedule, &mut world);
    assert_eq!((schedule.explain().threads, schedule.explain().systems[0].visited), (1, MANY as usize));
}

#[cfg(feature = "threads")]
mod on_threads {
    use super::*;
    use std::sync::{Condvar, Mutex};
    use std::time::Duration;

    /// Holds the first call until a second one arrives, which takes a second thread.
    #[derive(Resource, Default)]
    struct Meeting(Mutex<u32>, Condvar);

    impl Meeting {
        fn attend(&self) {
            let mut arrived = self.0.lock().unwrap();
            *arrived += 1;
            self.1.notify_all();
            let (arrived, _) = self.1.wait_timeout_while(arrived, Duration::from_secs(60), |count| *count < 2).unwrap();
            assert!(*arrived >= 2, "no other thread came");
        }
    }

    fn meeting_world() -> World {
        let mut world = new_world();
        world.insert_resource(Meeting::default());
        world
    }

    #[test]
    fn the_chunks_of_a_loop_run_at_the_same_time() {
        #[system]
        fn attend(_a: &mut A, meeting: Res<Meeting>) {
            meeting.attend();
        }

        let (mut world, mut schedule) = (meeting_world(), eager(2).add(attend).build().unwrap());
        spawn_numbered(&mut world, MANY);
        tick(&mut schedule, &mut world);
        assert_eq!(schedule.explain().systems[0].threaded_runs, 1);
    }

    #[test]
    fn systems_that_do_not_conflict_run_at_the_same_time() {
        #[system(With<Tag>)]
        fn tagged(_a: &mut A, meeting: Res<Meeting>) {
            meeting.attend();
        }
        #[system(Without<Tag>)]
        fn untagged(_a: &mut A, meeting: Res<Meeting>) {
            meeting.attend();
        }

        let (mut world, mut schedule) = (meeting_world(), eager(2).add((tagged, untagged)).build().unwrap());
        world.spawn(A(0));
        world.spawn((A(0), Tag));
        tick(&mut schedule, &mut world);
        assert_eq!(schedule.explain().systems[0].side_by_side_runs, 1);
        let ordered = reports((tagged, untagged.after(tagged)));
        assert!(ordered[0].wave < ordered[1].wave);
    }

    #[test]
    fn work_below_the_threshold_stays_on_the_caller() {
        let builder = eager(4).fork_threshold(Duration::from_secs(3600)).add((increment, say::<0>));
        let (mut world, mut schedule) = (new_world(), builder.build().unwrap());
        spawn_numbered(&mut world, MANY);
        (0..10).for_each(|_| tick(&mut schedule, &mut world));
        assert!(schedule.explain().systems.iter().all(|system| system.threaded_runs + system.side_by_side_runs == 0));
    }

    #[test]
    fn work_that_proves_costly_moves_to_threads() {
        #[system(per_chunk)]
        fn dawdle(_a: &[A]) {
            std::thread::sleep(Duration::from_millis(1));
        }

        let (mut world, mut schedule) = (World::new(), Schedule::builder().threads(2).add(dawdle).build().unwrap());
        spawn_numbered(&mut world, MANY);
        (0..5).for_each(|_| tick(&mut schedule, &mut world));
        assert!(schedule.explain().systems[0].threaded_runs >= 3);
    }

    #[test]
    fn rayon_code_runs_on_the_pool_of_the_schedule() {
        #[exclusive]
        fn count_threads(threads: Threads, mut seen: ResMut<Seen<u32>>) {
            seen.0.extend([threads.count() as u32, threads.install(rayon::current_num_threads) as u32]);
        }

        for threads in [1, 3] {
            let mut schedule = eager(threads as usize).add(count_threads).build().unwrap();
            assert_eq!(numbers_seen(&mut schedule, &mut new_world()), [threads; 2]);
        }
    }
}

#[test]
fn a_body_has_as_much_stack_on_the_default_pool_as_on_a_main_thread() {
    #[system]
    fn deep(a: &mut A) {
        #[inline(never)]
        fn descend(depth: u32) -> u32 {
            let frame = [1_u8; 1 << 16];
            let below = if depth == 0 { 0 } else { descend(depth - 1) };
            below + u32::from(std::hint::black_box(&frame)[0])
        }
        if a.0.is_multiple_of(1024) {
            a.0 = descend(47);
        }
    }

    let run = || {
        let mut world = World::new();
        spawn_numbered(&mut world, MANY);
        let builder = Schedule::builder().fork_threshold(std::time::Duration::ZERO);
        tick(&mut builder.add(deep).build().unwrap(), &mut world);
        values(&world)[2048]
    };
    assert_eq!(std::thread::Builder::new().stack_size(8 << 20).spawn(run).unwrap().join().unwrap(), 48);
}
