//! The example `opinions` as a plain loop on one thread. NUM_THREADS and DIM_X are unused. Switches: TOLERANCE, REWIRE.

use yardsticks::{Args, mix, switch, unit};

const EDGES_EACH: usize = 5;

struct Rng(u64);

impl Rng {
    #[inline(always)]
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(1);
        ((u128::from(mix(7, self.0)) * bound as u128) >> 64) as usize
    }
}

/// Each person's neighbours, in no order.
fn random_network(people: usize, rng: &mut Rng) -> Vec<Vec<u32>> {
    let (mut ties, mut edges) = (vec![Vec::new(); people], 0);
    while edges < (EDGES_EACH * people).min(people * people.saturating_sub(1) / 2) {
        let (one, other) = (rng.below(people), rng.below(people));
        if one != other && !ties[one].contains(&(other as u32)) {
            ties[one].push(other as u32);
            ties[other].push(one as u32);
            edges += 1;
        }
    }
    ties
}

fn main() {
    let Args { agents: people, steps, seed, .. } = Args::read();
    let (tolerance, rewire) = (switch("TOLERANCE", 0.15), switch("REWIRE", 0.5));
    let mut rng = Rng(mix(seed, 1));
    let mut opinions: Vec<f64> =
        (0..people).map(|_| rng.below(1 << 53) as f64 / (1u64 << 53) as f64).collect();
    let mut ties = random_network(people, &mut rng);
    let mut order: Vec<u32> = (0..people as u32).collect();
    for _ in 0..steps {
        (1..people).rev().for_each(|last| order.swap(last, rng.below(last + 1)));
        for me in order.iter().map(|&me| me as usize) {
            let place = rng.below(ties[me].len());
            let Some(other) = ties[me].get(place).map(|&other| other as usize) else { continue };
            if (opinions[me] - opinions[other]).abs() < tolerance {
                let middle = (opinions[me] + opinions[other]) / 2.0;
                (opinions[me], opinions[other]) = (middle, middle);
            } else if unit(rng.below(1 << 32) as u64) < rewire {
                let stranger = rng.below(people);
                if stranger != me && !ties[me].contains(&(stranger as u32)) {
                    ties[me][place] = stranger as u32;
                    ties[stranger].push(me as u32);
                    let back = ties[other].iter().position(|&end| end as usize == me);
                    ties[other].swap_remove(back.expect("both ends list an edge"));
                }
            }
        }
    }
    let apart = |(me, ends): (usize, &Vec<u32>)| {
        ends.iter()
            .filter(|&&end| (opinions[me] - opinions[end as usize]).abs() >= tolerance)
            .count()
    };
    let discordant =
        ties.iter().enumerate().map(apart).sum::<usize>() as f64 / (2 * EDGES_EACH * people) as f64;
    println!("discordant={discordant:.5}");
}
