//! What seeds mean. If an update of a dependency changes a value here, hold that update back.

use std::fmt::Write;

use krab::experiments::{Analysis, Design, Experiment, Goal, Search};
use krab::prelude::*;
use krab::rand_distr::{Binomial, Exp1, Gamma, Poisson, StandardNormal};
use tempfile::TempDir;

fn hash<P: Parameters>(model: Model<P>) -> String {
    let mut sim = model.seed(7).threads(2).build().unwrap();
    sim.run(30).unwrap();
    sim.state_hash().unwrap().to_string()
}

#[test]
fn the_examples_end_in_the_same_states() {
    let hashes = [
        hash(antsforaging::model()),
        hash(boltzmann::model()),
        hash(flockers::model().agents(5000).dim(220)),
        hash(forestfire::model()),
        hash(schelling::model()),
        hash(sugarscape::model()),
        hash(wolfsheepgrass::model().agents(10_000).dim(300)),
    ];
    assert_eq!(
        hashes,
        [
            "0891837c69231fdd",
            "055412784372c756",
            "8172e133f43f6998",
            "0c2084e633d63d71",
            "81c17090491614d2",
            "d928e2e901e684f1",
            "bae2dcc3a36237d0"
        ]
    );
}

/// The populations are large enough for tiles and for windows.
#[test]
fn parallel_rounds_take_the_same_order() {
    fn hash<P: Parameters>(model: Model<P>) -> String {
        let mut sim = model.seed(7).threads(2).build().unwrap();
        sim.run(2).unwrap();
        sim.state_hash().unwrap().to_string()
    }
    let hashes = [hash(civilviolence::model().dim(260)), hash(opinions::model().agents(70_000))];
    assert_eq!(hashes, ["6d900f56e498c233", "55bcac36b6a78558"]);
}

#[test]
fn so_do_the_generators_by_block_and_by_degree_and_the_draws_of_events() {
    #[derive(Kind)]
    struct Node;

    #[derive(Data, Clone, Default)]
    struct Tie;

    let link = |mut nodes: Agents<Node>, mut ties: ResMut<Network<Tie>>, mut rng: ModelRng| {
        let ids = nodes.ids();
        ties.generate_blocks(
            &[&ids[..1000], &ids[1000..]],
            &[[0.03, 0.001], [0.001, 0.002]],
            &mut rng,
        );
        ties.generate_mixing(&[&ids[..10], &ids[10..]], &[[2.0, 5.0], [0.1, 1.0]], &mut rng);
        ties.generate_with_degrees(&ids, &[3; 3000], &mut rng);
        nodes.par_each(|me, ()| _ = me.schedule(When::at(0.5).every(0.5), Tie));
    };
    let add = |event: Event<Tie>, mut ties: ResMut<Network<Tie>>, mut rng: EventRng| {
        ties.link(event.agent(), AgentId::new(rng.random_range(0..3000)), Tie);
    };
    let model = Model::new("ties", move |sim, _: &NoParams| {
        sim.agents::<Node>("nodes").network::<Tie>("ties", Direction::Undirected).event("add", add);
        sim.setup("populate", |mut spawner: Spawner| spawner.spawn_n(3000, |_| Node))
            .setup("link", link);
    });
    assert_eq!([hash(model), hash(outbreak::model())], ["aa442c56d250fa5a", "cea6cb043cb9a609"]);
}

/// Its draws go through the platform's `ln` and `exp`.
#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn so_does_the_one_that_uses_rand_distr() {
    assert_eq!(hash(virusnetwork::model()), "913277edc6ad8a8e");
}

#[derive(Resource, Default)]
struct Draws(String);

#[test]
fn rand_makes_the_same_of_a_stream() {
    let draw = |mut rng: ModelRng, mut draws: ResMut<Draws>| {
        let mut deck = [1, 2, 3, 4, 5, 6];
        deck.shuffle(&mut rng);
        let uniform = (rng.random::<u64>(), rng.random::<f32>(), rng.random_range(-1.0..1.0));
        // So wide a range often needs a second draw, which rand's features can change.
        let wide = (0..50).fold(0, |all, _| all ^ rng.random_range(0..3u32 << 30));
        let whole = (wide, rng.random_range(-5..=5), rng.random_range(0..1000usize));
        let shaped: [f64; 5] = [
            rng.sample(StandardNormal),
            rng.sample(Exp1),
            rng.sample(Gamma::new(2.5, 1.0).unwrap()),
            rng.sample(Poisson::new(30.0).unwrap()),
            rng.sample(Binomial::new(100, 0.3).unwrap()) as f64,
        ];
        write!(draws.0, "{deck:?} {uniform:?} {whole:?} {shaped:.9?}").unwrap();
    };
    let model = Model::new("draws", move |sim, _: &NoParams| {
        sim.resource("draws", Draws::default()).setup("draw", draw);
    });
    let draws = model.build().unwrap().inspect(|draws: Res<Draws>| draws.0.clone()).unwrap();
    assert_eq!(
        draws,
        "[6, 4, 2, 5, 1, 3] (4427062034357883824, 0.019640684, -0.34053517398222555) (3127460442, 4, 544) \
         [0.144753622, 1.199883260, 2.105861109, 31.000000000, 26.000000000]"
    );
}

#[test]
fn experiments_draw_the_same_points() {
    let last_point = |conduct: fn(Experiment)| {
        let folder = TempDir::new().unwrap();
        let model = wolfsheepgrass::model().agents(50).dim(10).steps(3).threads(1);
        let experiment = Experiment::new(&model, &folder).output("sheep");
        conduct(experiment.vary("wolf_gain", "5:40").vary("momentum", "0.01:1:log"));
        let runs = std::fs::read_to_string(folder.path().join("runs.csv")).unwrap();
        let cells =
            |line: Option<&str>| Vec::from_iter(line.unwrap().split(',').map(str::to_owned));
        let row = cells(runs.lines().next()).into_iter().zip(cells(runs.lines().last()));
        let varied = row.filter(|(name, _)| name == "wolf_gain" || name == "momentum");
        Vec::from_iter(varied.map(|(_, value)| value)).join(" ")
    };
    let points = [
        last_point(|all| _ = all.sweep(&Design::Latin(9)).unwrap()),
        last_point(|all| _ = all.sensitivity(Analysis::Sobol, 8).unwrap()),
        last_point(|all| _ = all.sensitivity(Analysis::Morris, 8).unwrap()),
        last_point(|all| {
            all.calibrate(Search::Genetic, &Goal::Minimum("sheep".into()), 60).unwrap();
        }),
    ];
    assert_eq!(
        points,
        ["10.28394 0.01144759", "6.9543 0.03898072", "40.0 0.01", "15.17994 0.02125303"]
    );
}
