//! The example `flockers` with its defaults. Eight birds fill a vector, and each neighbour is sent to all its lanes.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8};
use rayon::prelude::*;
use yardsticks::{Args, exit, mix, unit};

const RADIUS: f32 = 10.0;
const SPEED: f32 = 0.7;
const LANES: usize = 8;

#[derive(Clone, Copy, Default)]
struct Bird {
    x: f32,
    y: f32,
    vx: f32,
    vy: f32,
    id: u32,
}

/// A copy of the birds, sorted into bins that are one radius high and a fifth of that wide.
struct Field {
    dim: f32,
    rows: usize,
    columns: usize,
    /// Where each bin starts among the birds.
    starts: Vec<u32>,
    birds: Vec<Bird>,
}

impl Field {
    #[inline(always)]
    fn bin(&self, bird: &Bird) -> usize {
        let row = ((bird.y * (self.rows as f32 / self.dim)) as usize).min(self.rows - 1);
        let column = ((bird.x * (self.columns as f32 / self.dim)) as usize).min(self.columns - 1);
        row * self.columns + column
    }

    /// A counting sort. `bins` is scratch space.
    fn rebuild(&mut self, birds: &[Bird], bins: &mut Vec<u32>) {
        birds
            .par_iter()
            .with_min_len(4096)
            .map(|bird| self.bin(bird) as u32)
            .collect_into_vec(bins);
        self.starts.fill(0);
        for &bin in bins.iter() {
            self.starts[bin as usize + 2] += 1;
        }
        for bin in 2..self.starts.len() {
            self.starts[bin] += self.starts[bin - 1];
        }
        for (bird, &bin) in birds.iter().zip(bins.iter()) {
            let next = &mut self.starts[bin as usize + 1];
            self.birds[*next as usize] = *bird;
            *next += 1;
        }
    }

    #[inline(always)]
    fn row(&self, row: usize) -> &[Bird] {
        &self.birds[self.starts[row * self.columns] as usize
            ..self.starts[(row + 1) * self.columns] as usize]
    }

    /// Adds up `terms` over the neighbours of up to eight birds of one row. Each bird counts as its own neighbour.
    #[inline(always)]
    fn sum<S: Simd, const N: usize>(
        &self,
        simd: S,
        row: usize,
        batch: &[Bird],
        terms: impl Fn(f32x8<S>, f32x8<S>, &Bird) -> [f32x8<S>; N],
    ) -> [[f32; LANES]; N] {
        let in_lane = |lane: usize| &batch[lane.min(batch.len() - 1)];
        let xs: [f32; LANES] = std::array::from_fn(|lane| in_lane(lane).x);
        let ys: [f32; LANES] = std::array::from_fn(|lane| in_lane(lane).y);
        let scale = self.columns as f32 / self.dim;
        let left = ((xs.iter().fold(f32::MAX, |a, &b| a.min(b)) - RADIUS) * scale).floor() as isize;
        let right =
            ((xs.iter().fold(f32::MIN, |a, &b| a.max(b)) + RADIUS) * scale).floor() as isize;
        let (columns, rows) = (self.columns as isize, self.rows as isize);
        let (x, y, zero) =
            (f32x8::from_slice(simd, &xs), f32x8::from_slice(simd, &ys), f32x8::splat(simd, 0.0));
        let mut sums = [zero; N];
        for row in row as isize - 1..=row as isize + 1 {
            let shift_y = if row < 0 {
                -self.dim
            } else if row >= rows {
                self.dim
            } else {
                0.0
            };
            let row_start = ((row + rows) % rows * columns) as usize;
            for lap in -1..=1 {
                let (first, last) =
                    ((left - lap * columns).max(0), (right - lap * columns).min(columns - 1));
                if first > last {
                    continue;
                }
                let shift_x = lap as f32 * self.dim;
                let [start, end] = [first, last + 1]
                    .map(|column| self.starts[row_start + column as usize] as usize);
                for other in &self.birds[start..end] {
                    let (dx, dy) = (x - (other.x + shift_x), y - (other.y + shift_y));
                    let (is_near, terms) =
                        ((dx * dx + dy * dy).simd_le(RADIUS * RADIUS), terms(dx, dy, other));
                    for nth in 0..N {
                        sums[nth] += is_near.select(terms[nth], zero);
                    }
                }
            }
        }
        let mut totals = [[0.0; LANES]; N];
        for nth in 0..N {
            sums[nth].store_slice(&mut totals[nth]);
        }
        totals
    }

    /// Writes the birds of one row, as they are after their move, to `moved`.
    #[inline(always)]
    fn fly<S: Simd>(&self, simd: S, row: usize, moved: &mut [Bird], key: u64) {
        for (batch, moved) in self.row(row).chunks(LANES).zip(moved.chunks_mut(LANES)) {
            let [counts, away_x, away_y, offset_x, offset_y, speed_x, speed_y] = self.sum(
                simd,
                row,
                batch,
                #[inline(always)]
                |dx, dy, other| {
                    let (squared, one) = (dx * dx + dy * dy, f32x8::splat(simd, 1.0));
                    let weight = one / (squared * squared + 1.0);
                    [
                        one,
                        dx * weight,
                        dy * weight,
                        dx,
                        dy,
                        f32x8::splat(simd, other.vx),
                        f32x8::splat(simd, other.vy),
                    ]
                },
            );
            for (lane, (bird, moved)) in batch.iter().zip(moved).enumerate() {
                let (share, bits) = (1.0 / (counts[lane] - 1.0).max(1.0), mix(key, bird.id.into()));
                let (noise_x, noise_y) = (unit(bits) * 2.0 - 1.0, unit(bits >> 32) * 2.0 - 1.0);
                let noise = 1.1 * 0.05 / (noise_x * noise_x + noise_y * noise_y).sqrt().max(1e-12);
                let steer = |away: f32, offset: f32, speed: f32, own: f32| {
                    share * (400.0 * away - 0.08 * offset + 0.7 * (speed - own))
                };
                let dx = steer(away_x[lane], offset_x[lane], speed_x[lane], bird.vx)
                    + noise * noise_x
                    + bird.vx;
                let dy = steer(away_y[lane], offset_y[lane], speed_y[lane], bird.vy)
                    + noise * noise_y
                    + bird.vy;
                let scale = SPEED / (dx * dx + dy * dy).sqrt().max(1e-12);
                let (vx, vy) = (dx * scale, dy * scale);
                let wrap = |at: f32| {
                    let at = if at < 0.0 { at + self.dim } else { at };
                    if at >= self.dim { at - self.dim } else { at }
                };
                *moved = Bird { x: wrap(bird.x + vx), y: wrap(bird.y + vy), vx, vy, id: bird.id };
            }
        }
    }

    fn mean_neighbours(&self, level: Level) -> f64 {
        let in_batch = |row, batch: &[Bird]| {
            let [counts] = dispatch!(level, simd => self.sum(simd, row, batch, |_, _, _| [f32x8::splat(simd, 1.0)]));
            f64::from(counts[..batch.len()].iter().sum::<f32>())
        };
        let in_row =
            |row| self.row(row).chunks(LANES).map(|batch| in_batch(row, batch)).sum::<f64>();
        (0..self.rows).map(in_row).sum::<f64>() / self.birds.len() as f64 - 1.0
    }
}

fn main() {
    let (Args { agents, dim, steps, seed }, level) = (Args::read(), Level::new());
    let dim = dim as f32;
    let (rows, columns) = ((dim / RADIUS) as usize, (dim / 2.0) as usize);
    if rows < 3 {
        exit("give a DIM_X of 30 or more");
    }
    let bird = |id: u32| {
        let bits = mix(mix(seed, 0), id.into());
        Bird { x: unit(bits) * dim, y: unit(bits >> 32) * dim, id, ..Bird::default() }
    };
    let (mut birds, mut bins) = (Vec::from_iter((0..agents as u32).map(bird)), Vec::new());
    let mut field =
        Field { dim, rows, columns, starts: vec![0; rows * columns + 2], birds: birds.clone() };
    // Inside the pool, so that no step pays for entering it.
    rayon::scope(|_| {
        for step in 1..=steps {
            field.rebuild(&birds, &mut bins);
            let (mut rest, key) = (&mut birds[..], mix(seed, step));
            let strips = Vec::from_iter((0..rows).map(|row| {
                rest.split_off_mut(..field.row(row).len()).expect("each bird is in a row")
            }));
            strips.into_par_iter().enumerate().for_each(
                |(row, moved)| dispatch!(level, simd => field.fly(simd, row, moved, key)),
            );
        }
    });
    let hash_bird = |bird: &Bird| {
        mix(bird.id.into(), u64::from(bird.x.to_bits()) << 32 | u64::from(bird.y.to_bits()))
    };
    let hash = birds.iter().map(hash_bird).fold(0, u64::wrapping_add);
    let (vx, vy) = birds
        .iter()
        .fold((0.0, 0.0), |(vx, vy), bird| (vx + f64::from(bird.vx), vy + f64::from(bird.vy)));
    field.rebuild(&birds, &mut bins);
    let polarization = f64::hypot(vx, vy) / (f64::from(SPEED) * agents as f64);
    println!(
        "polarization={polarization:.4} neighbours={:.2} hash={hash:016x}",
        field.mean_neighbours(level)
    );
}
