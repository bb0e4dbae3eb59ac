use krab::prelude::*;

use crate::{Ant, Bee, Value, ants};

#[test]
fn the_least_the_mean_and_the_greatest_are_those_of_a_plain_loop() {
    let whole = |value: &Value| (value.0 * 7919 % 10_007) as i64 - 5000 + (1 << 60);
    let real = |value: &Value| ((value.0 * 7919 % 10_007) as f32 - 9000.5).recip();
    let all = || (0..10_000).map(Value);
    let seen = ants(10_000, |_| {}).threads(3).build().unwrap().inspect(
        move |ants: Agents<Ant, &Value>, bees: Agents<Bee, &Value>| {
            assert_eq!(ants.min(whole), all().map(|value| whole(&value)).min());
            assert_eq!(ants.max(whole), all().map(|value| whole(&value)).max());
            assert_eq!(ants.min(real), all().map(|value| real(&value)).reduce(f32::min));
            assert_eq!(ants.max(real), all().map(|value| real(&value)).reduce(f32::max));
            assert_eq!(ants.max(|value| -(value.0 as f64) - 1.0), Some(-1.0));
            assert_eq!(ants.min(|value| (value.0 as f64 - 4.0).sqrt()), Some(0.0));
            assert_eq!(ants.mean(|value| value.0), Some(4999.5));
            (bees.min(whole), bees.max(real), ants.max(|_| f64::NAN))
        },
    );
    assert_eq!(seen, Ok((None, None, None)));
}
