use super::*;

#[track_caller]
fn assert_near(height: f32, expected: f32) {
    assert!((height - expected).abs() < 0.02, "at {height}, not {expected}");
}

#[test]
fn an_overwritten_body_takes_the_place_of_the_old_one() -> Result {
    let mut game = Game::new()?;
    let ball = game.drop_ball(0.0, 1.0);
    game.play(180)?;
    assert_near(game.height(ball), 1.0);
    game.world.insert(ball, Body::Ball { radius: 0.25 })?;
    game.play(180)?;
    assert_near(game.height(ball), 0.25);
    assert_eq!(game.bodies(), 2);
    Ok(())
}

#[test]
fn bodies_go_with_a_removal_and_a_cascade() -> Result {
    let mut game = Game::new()?;
    let [parent, child, grandchild, other] = [0.0, 3.0, 6.0, 9.0].map(|x| game.drop_ball(x, 1.0));
    game.world.relate(child, parent, ChildOf)?;
    game.world.relate(grandchild, child, ChildOf)?;
    game.play(1)?;
    assert_eq!(game.bodies(), 5);
    game.world.despawn(parent)?;
    assert_eq!(game.bodies(), 2);
    game.world.remove::<Body>(other);
    assert_eq!((game.bodies(), game.world.resource::<Rapier>().engine.colliders.len()), (1, 1));
    game.play(1)
}

#[test]
fn a_loaded_ball_falls_on_as_the_saved_one_does() -> Result {
    let mut game = Game::new()?;
    let ball = game.drop_ball(0.0, 0.5);
    game.play(20)?;
    let mut loaded = game.reloaded()?;
    for frames in [20, 180] {
        game.play(frames)?;
        loaded.play(frames)?;
        assert_near(loaded.height(ball), game.height(ball));
    }
    assert_near(loaded.height(ball), 0.5);
    assert_eq!(loaded.bodies(), 2);
    Ok(())
}

#[test]
fn a_restore_brings_bodies_back_and_drops_later_ones() -> Result {
    let mut game = Game::new()?;
    let ball = game.drop_ball(0.0, 0.5);
    game.play(1)?;
    let snapshot = game.schedule.snapshot(&mut game.world)?;
    game.world.despawn(ball)?;
    game.drop_ball(3.0, 1.0);
    game.drop_ball(6.0, 1.0);
    game.play(10)?;
    game.schedule.restore(&mut game.world, &snapshot)?;
    game.play(180)?;
    assert_near(game.height(ball), 0.5);
    assert_eq!(game.bodies(), 2);
    Ok(())
}

#[test]
fn a_restore_keeps_the_settings_of_the_engine() -> Result {
    let mut game = Game::new()?;
    let ball = game.drop_ball(0.0, 0.5);
    game.play(1)?;
    let mut rapier = game.world.resource_mut::<Rapier>();
    rapier.engine.gravity.y = 20.0;
    rapier.engine.integration_parameters.length_unit = 2.0;
    let snapshot = game.schedule.snapshot(&mut game.world)?;
    game.schedule.restore(&mut game.world, &snapshot)?;
    game.play(30)?;
    assert!(game.height(ball) > 6.0, "the ball falls upwards");
    assert_eq!(game.world.resource::<Rapier>().engine.integration_parameters.length_unit, 2.0);
    Ok(())
}
