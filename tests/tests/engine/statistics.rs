use krab::prelude::*;

use crate::{Ant, Bee, Value, ants, run};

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
            assert_eq!(ants.mean(|value| (value.0 < 4).then_some(value.0)), Some(1.5));
            assert_eq!(ants.min(|value| (value.0 > 4).then_some(value.0)), Some(5));
            (bees.min(whole), bees.max(real), ants.max(|_| f64::NAN))
        },
    );
    assert_eq!(seen, Ok((None, None, None)));
}

#[test]
fn what_is_collected_comes_in_order_of_id_whatever_the_rows() {
    let churn = |mut ants: Agents<Ant, &Value>| {
        ants.par_each(|me, value| {
            if me.rng().random_bool(0.3) {
                me.die();
                me.spawn(Ant(*value));
            }
        });
    };
    let mut sim = crate::run(ants(9000, move |sim| _ = sim.phase("churn", churn)).threads(3), 3);
    let items = |(id, value): (u64, u64)| (0..value % 3).map(move |nth| (id, nth));
    let collect =
        move |all: Agents<Ant, &Value>| all.collect(|id, value| items((id.get(), value.0)));
    let expected = Vec::from_iter(crate::values::<Ant>(&mut sim).into_iter().flat_map(items));
    assert_eq!(sim.inspect(collect).unwrap(), expected);
}

#[test]
fn sums_of_the_largest_small_numbers_do_not_overflow_within_a_chunk() {
    let sums = |ants: Agents<Ant>| {
        let totals = (
            ants.sum(|()| (u8::MAX, u16::MAX, u32::MAX, true)),
            ants.sum(|()| (i8::MIN, i16::MIN, [i32::MIN; 2])),
        );
        (
            totals,
            ants.mean(|()| u32::MAX),
            ants.mean(|()| Some(i32::MIN)),
            ants.mean(|()| None::<u8>),
        )
    };
    let (n, totals) = (70_000, run(ants(70_000, |_| {}), 0).inspect(sums).unwrap());
    let unsigned = (n * 0xFF, n * 0xFFFF, n * 0xFFFF_FFFF, n as usize);
    let signed = (-(n as i64) << 7, -(n as i64) << 15, [-(n as i64) << 31; 2]);
    assert_eq!(totals, ((unsigned, signed), Some(u32::MAX.into()), Some(i32::MIN.into()), None));
}

#[test]
fn a_small_sample_is_the_start_of_a_shuffle_of_everyone() {
    let sample = |k| {
        let draw = move |mut ants: Agents<Ant>, mut log: ResMut<crate::Log>| {
            log.0.extend(ants.sample(k).iter().map(|id| id.get()))
        };
        crate::log(&mut run(ants(20_000, move |sim| _ = sim.phase("draw", draw)).threads(3), 1))
    };
    let everyone = sample(usize::MAX);
    assert_eq!(everyone.len(), 20_000);
    [0, 1, 30, 1500, 12_000].into_iter().for_each(|k| assert_eq!(sample(k), everyone[..k]));
}
