//! Damaged files give an error or a run, and never a panic.

use std::fs;
use std::io::{Read, Write};

use krab::Error;
use krab::files::{Inputs, Outputs};
use krab::prelude::*;
use krab::rand::SeedableRng;
use krab::rand::rngs::Xoshiro256PlusPlus as Dice;
use lz4_flex::frame::{FrameDecoder, FrameEncoder};

use crate::{Scratch, assert_refused, edge_lists, forms, graph_files, rasters, run, town};

const HEAD: usize = 24;

fn mutated(bytes: &[u8], dice: &mut Dice) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..dice.random_range(1..4) {
        let (place, other) = (dice.random_range(0..bytes.len()), dice.random_range(0..bytes.len()));
        let marks = b"\"\n\r,; \t#-.e09[{";
        match dice.random_range(0..5) {
            0 => bytes[place] = dice.random(),
            1 => bytes[place] ^= 1 << dice.random_range(0..8),
            2 => bytes.insert(place, marks[dice.random_range(0..marks.len())]),
            3 => bytes[place] = bytes[other],
            _ => _ = bytes.remove(place),
        }
    }
    bytes
}

/// Says whether the model started.
fn survives(inputs: Inputs) -> bool {
    let outcome = inputs
        .apply(town::model().threads(1).memory_limit(1 << 26))
        .and_then(|model| model.build());
    let fault = outcome.and_then(|mut sim| sim.state_hash()).err().map(|error| error.to_string());
    assert!(!fault.as_ref().is_some_and(|fault| fault.contains("panicked")), "{fault:?}");
    fault.is_none()
}

fn checkpoint(scratch: &Scratch) -> Vec<u8> {
    run(&Outputs::new().checkpoint(scratch.path("saved")), &town::model().agents(8).steps(3));
    fs::read(scratch.path("saved")).unwrap()
}

pub(crate) fn body_of(checkpoint: &[u8]) -> Vec<u8> {
    let mut body = Vec::new();
    FrameDecoder::new(&checkpoint[HEAD..]).read_to_end(&mut body).unwrap();
    body
}

/// `checkpoint` with another body, and the right length and checksum.
pub(crate) fn with_body(checkpoint: &[u8], body: &[u8]) -> Vec<u8> {
    let mut frame = FrameEncoder::new(Vec::new());
    frame.write_all(body).unwrap();
    let frame = frame.finish().unwrap();
    let (length, sum) = ((frame.len() as u64).to_le_bytes(), crc32fast::hash(&frame).to_le_bytes());
    [&checkpoint[..12], &length, &sum, &frame].concat()
}

#[test]
fn readers_survive_mutations() {
    let (scratch, mut dice) = (Scratch::new(), Dice::seed_from_u64(1));
    run(&scratch.everything("out"), &town::model().agents(6).dim(3).dim_y(2).steps(4));
    let samples: [(&str, fn(Inputs, std::path::PathBuf) -> Inputs); 9] = [
        (&scratch.read("out/citizens.csv"), |inputs, path| inputs.init("citizens", path)),
        (&scratch.read("out/soil.csv"), |inputs, path| inputs.layer("soil", path)),
        (&rasters::RASTER.replace("2.5", "2"), |inputs, path| inputs.layer("wear", path)),
        ("Title\n,0,1\n0,7,8\n1,9,10\n", |inputs, path| inputs.layer("litter", path)),
        (edge_lists::EDGES, |inputs, path| inputs.network("", path)),
        (&graph_files::GRAPHML.replace("weight", "trust"), |inputs, path| inputs.network("", path)),
        (graph_files::MATRIX, |inputs, path| inputs.network("", path)),
        (&scratch.read("out/clubs.csv"), |inputs, path| inputs.groups("", path)),
        (
            &forms::CLEAN.replace("name,household_id,weight", "from,to,trust").replace(",,", ",1,"),
            |inputs, path| inputs.network("", path),
        ),
    ];
    for (sample, read) in samples {
        let tries = (0..300).map(|_| {
            survives(read(
                Inputs::new(),
                scratch.write("file", mutated(sample.as_bytes(), &mut dice)),
            ))
        });
        let started = tries.filter(|&started| started).count();
        assert!((1..300).contains(&started), "{started} of {sample}");
    }
}

#[test]
fn the_decoder_survives_mutations_behind_a_right_checksum() {
    let (scratch, mut dice) = (Scratch::new(), Dice::seed_from_u64(2));
    let saved = checkpoint(&scratch);
    let body = body_of(&saved);
    let tries = (0..1500).map(|_| {
        survives(
            Inputs::new()
                .resume(scratch.write("file", with_body(&saved, &mutated(&body, &mut dice)))),
        )
    });
    assert!((1..1500).contains(&tries.filter(|&started| started).count()));
}

#[test]
fn any_cut_or_flipped_bit_is_refused_with_the_reason() {
    let scratch = Scratch::new();
    let saved = checkpoint(&scratch);
    let open = |bytes: &[u8]| -> Result<_, Error> {
        Inputs::new().resume(scratch.write("file", bytes)).apply(town::model())
    };
    for place in 0..saved.len() {
        assert_refused(open(&saved[..place]), &["truncated"]);
        let mut flipped = saved.clone();
        flipped[place] ^= 1 << (place % 8);
        let reason = match place {
            ..8 => "not a checkpoint",
            8..20 => "it",
            _ => "corrupted",
        };
        assert_refused(open(&flipped), &[reason]);
    }
    assert_refused(open(&[&saved[..8], &[2], &saved[9..]].concat()), &["version 2", "newer"]);
    assert_refused(open(&[&saved[..], b"more"].concat()), &["corrupted"]);
}
