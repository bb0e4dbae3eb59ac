//! Thins out the rows of a table so that a chart of it keeps its peaks and its gaps.

/// The indices of at most about `max_rows` rows, and the width in steps of the intervals that they stand for.
///
/// They include the first and the last row, and each column's least and greatest value in each interval. NaN is a
/// gap, and no two values that have a gap between them become neighbours.
pub(super) fn rows_to_keep(
    steps: &[u64],
    columns: &[Vec<f64>],
    max_rows: usize,
) -> (Vec<usize>, u64) {
    if steps.len() <= max_rows {
        return ((0..steps.len()).collect(), 1);
    }
    let span = steps[steps.len() - 1] - steps[0];
    let mut interval = (span / max_rows as u64).max(2).next_power_of_two();
    loop {
        let mut is_kept = vec![false; steps.len()];
        (is_kept[0], is_kept[steps.len() - 1]) = (true, true);
        columns.iter().for_each(|column| keep_extremes(steps, column, interval, &mut is_kept));
        // A row that one column adds can join two values of another.
        while columns.iter().any(|column| keep_gaps(column, &mut is_kept)) {}
        let kept = Vec::from_iter((0..steps.len()).filter(|&row| is_kept[row]));
        if kept.len() <= max_rows || interval > span {
            return (kept, interval);
        }
        interval *= 2;
    }
}

fn keep_extremes(steps: &[u64], column: &[f64], interval: u64, is_kept: &mut [bool]) {
    let mut start = 0;
    for run in steps.chunk_by(|a, b| a / interval == b / interval) {
        let defined = (start..start + run.len()).filter(|&row| !column[row].is_nan());
        for sign in [1.0, -1.0] {
            let extreme =
                defined.clone().min_by(|&a, &b| (sign * column[a]).total_cmp(&(sign * column[b])));
            extreme.into_iter().for_each(|row| is_kept[row] = true);
        }
        start += run.len();
    }
}

/// Says whether it has added a row.
fn keep_gaps(column: &[f64], is_kept: &mut [bool]) -> bool {
    let (mut follows_value, mut dropped_gap, mut has_added) = (false, None, false);
    for (row, value) in column.iter().enumerate() {
        if is_kept[row] {
            if let Some(gap) = dropped_gap.take().filter(|_| follows_value && !value.is_nan()) {
                (is_kept[gap], has_added) = (true, true);
            }
            follows_value = !value.is_nan();
        } else if value.is_nan() {
            dropped_gap = Some(row);
        }
    }
    has_added
}

#[cfg(test)]
mod tests {
    use krab_core::plugin::state::Hasher;

    use super::*;

    #[test]
    fn every_interval_keeps_its_extremes_and_no_line_crosses_a_gap() {
        let steps = Vec::from_iter(7..5000);
        let columns = [0, 1, 2].map(|seed| {
            let value = |step| Hasher::of(seed, step) % 1000;
            Vec::from_iter(
                steps
                    .iter()
                    .map(value)
                    .map(|value| if value < 20 * seed { f64::NAN } else { value as f64 }),
            )
        });
        let (kept, interval) = rows_to_keep(&steps, &columns, 400);
        assert!((100..=400).contains(&kept.len()), "{}", kept.len());
        assert_eq!([kept[0], kept[kept.len() - 1]], [0, steps.len() - 1]);
        for column in &columns {
            for row in (0..steps.len()).filter(|&row| !column[row].is_nan()) {
                let mut beside =
                    kept.iter().filter(|&&other| steps[other] / interval == steps[row] / interval);
                assert!(
                    beside.clone().any(|&other| column[other] <= column[row])
                        && beside.any(|&other| column[other] >= column[row])
                );
            }
            for &[from, to] in kept.array_windows() {
                assert_eq!(
                    column[from..=to].iter().any(|value| value.is_nan()),
                    (column[from] + column[to]).is_nan()
                );
            }
        }
    }
}
