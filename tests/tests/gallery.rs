//! Every example stops and goes on as if it had not.

use std::fs;
use std::path::Path;

use krab::files::{Inputs, Outputs};
use krab::{Model, Parameters};
use tempfile::TempDir;

fn files(folder: &Path) -> Vec<(String, Vec<u8>)> {
    let entries =
        [folder.to_owned(), folder.join("rasters")].into_iter().flat_map(fs::read_dir).flatten();
    let paths = entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_file() && !path.ends_with("run.json"));
    let mut files: Vec<_> = paths
        .map(|path| (path.file_name().unwrap().display().to_string(), fs::read(path).unwrap()))
        .collect();
    files.sort();
    files
}

fn assert_resumes<P: Parameters>(model: Model<P>) {
    let folder = TempDir::new().unwrap();
    let (path, name) = (|name| folder.path().join(name), model.name().to_owned());
    let outputs = |name| Outputs::new().folder(path(name)).agents_every(10).fields_every(15);
    let run = |outputs: Outputs, model: Model<P>| outputs.start(&model).unwrap().run().unwrap();
    let mut unrecorded = model.clone().threads(2).build().unwrap();
    unrecorded.run(30).unwrap();
    let mut whole = run(outputs("whole"), model.clone().steps(30).threads(2));
    assert_eq!((whole.steps_done(), whole.state_hash()), (30, unrecorded.state_hash()), "{name}");

    run(outputs("parts").checkpoint(path("saved")), model.clone().steps(13).threads(1));
    let rest = Inputs::new().resume(path("saved")).apply(model).unwrap();
    assert_eq!(
        run(outputs("parts"), rest.steps(30).threads(3)).state_hash(),
        whole.state_hash(),
        "{name}"
    );
    assert!(files(&path("parts")) == files(&path("whole")), "{name}");
}

#[test]
fn the_state_and_the_tables_are_those_of_an_unbroken_run() {
    assert_resumes(antsforaging::model());
    assert_resumes(boltzmann::model());
    assert_resumes(
        civilviolence::model()
            .dim(160)
            .params(civilviolence::Params { vision: 1, ..Default::default() }),
    );
    assert_resumes(flockers::model().agents(5000).dim(220));
    assert_resumes(forestfire::model());
    assert_resumes(opinions::model());
    let interventions = outbreak::Params {
        beta: 0.05,
        ages: true,
        log_infections: true,
        testing: 0.1,
        tracing: 0.5,
        doses: 20,
        ..Default::default()
    };
    assert_resumes(outbreak::model().agents(5000).params(interventions));
    assert_resumes(schelling::model());
    assert_resumes(sugarscape::model());
    assert_resumes(virusnetwork::model());
    assert_resumes(wolfsheepgrass::model().agents(10_000).dim(300));
}
