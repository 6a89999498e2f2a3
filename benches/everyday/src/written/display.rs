use ecs::prelude::*;
use everyday::parts::*;
use everyday::rule;
use glam::Vec3Swizzles;

rule! {
    row: |dice| -> (Animation,) {
        (Animation { seconds: dice.between(0.0, 0.1), frame: 0, frames: dice.between(4.0, 12.0) as u32 },)
    }
    #[system]
    fn animate_sprite(animation: &mut Animation; time: Res<Time>) {
        animation.seconds += time.delta_secs();
        if animation.seconds >= 0.1 {
            animation.seconds -= 0.1;
            animation.frame = (animation.frame + 1) % animation.frames;
        }
    }
}

rule! {
    also: on_transform
    row: |dice| -> (Visible, Transform) { (Visible(false), dice.transform()) }
    #[system]
    fn cull(visible: &mut Visible, transform: &Transform; camera: Res<Camera>) {
        let (centre, reach) = (transform.translation.xy(), transform.scale.x * 16.0);
        visible.0 = (centre + reach).cmpge(camera.min).all() && (centre - reach).cmple(camera.max).all();
    }
}

rule! {
    also: on_transform
    row: |dice| -> (Transform, Heading) { (dice.transform(), Heading(dice.between(0.0, 6.0))) }
    #[system]
    fn bob(transform: &mut Transform, phase: &Heading; time: Res<Time>) {
        transform.translation.y = (time.elapsed_secs() * 2.0 + phase.0).sin() * 0.5;
    }
}

rule! {
    row: |dice| -> (Colour, Lifetime) { (Colour([1.0; 4]), Lifetime(dice.between(0.0, 90.0))) }
    #[system]
    fn fade(colour: &mut Colour, lifetime: &mut Lifetime; time: Res<Time>) {
        lifetime.0 -= time.delta_secs();
        colour.0[3] = (lifetime.0 / 30.0).clamp(0.0, 1.0);
    }
}

rule! {
    row: |dice| -> (Volume, Position) { (Volume(0.0), Position(dice.vec2(500.0))) }
    #[system]
    fn attenuate(volume: &mut Volume, position: &Position) {
        volume.0 = (1.0 + position.0.length() / 100.0).powf(-1.5);
    }
}
