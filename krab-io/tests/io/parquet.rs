//! Tables as Parquet, read back by the parquet crate's own reader.

use std::fs::File;
use std::path::Path;

use krab::files::{Format, Inputs, read_table};
use parquet::basic::Compression;
use parquet::data_type::{DoubleType, Int32Type};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::reader::SerializedFileReader;
use parquet::file::writer::SerializedFileWriter;
use parquet::record::{Field, Row};
use parquet::schema::parser::parse_message_type;

use crate::{Scratch, assert_refused, columns, resumed, run, town};

fn rows(path: &Path) -> Vec<Row> {
    SerializedFileReader::new(File::open(path).unwrap())
        .unwrap()
        .into_iter()
        .map(Result::unwrap)
        .collect()
}

#[test]
fn every_value_reads_back_exactly() {
    columns::assert_all_comes_back(Format::Parquet, "out/people.parquet");
}

#[test]
fn a_resumed_table_has_the_rows_of_an_unbroken_one() {
    let (scratch, model) = (Scratch::new(), town::model());
    let outputs = |name| scratch.everything(name).every(2).format(Format::Parquet);
    run(&outputs("whole"), &model);
    run(
        &outputs("parts").checkpoint(scratch.path("saved")).checkpoint_every(3),
        &model.clone().steps(7),
    );
    run(&outputs("parts"), &resumed(model, &scratch.path("saved")).steps(12));
    for name in ["metrics", "citizens", "soil", "trust", "births", "clubs"] {
        let of = |folder| rows(&scratch.path(&format!("{folder}/{name}.parquet")));
        assert!(!of("whole").is_empty() && of("whole") == of("parts"), "{name}");
    }
    let first = rows(&scratch.path("whole/metrics.parquet")).remove(0).into_columns();
    assert_eq!(
        (&first[1], &first[7]),
        (&("citizens".into(), Field::Long(40)), &("coins".into(), Field::Double(0.0)))
    );
}

#[test]
fn ids_that_pandas_keeps_as_its_index_are_read() {
    let scratch = Scratch::new();
    let note = r#"{"index_columns": [{"kind": "range", "name": "id", "start": 10, "stop": 20, "step": 5}]}"#;
    let note = KeyValue::new("pandas".to_owned(), note.to_owned());
    let properties = WriterProperties::builder().set_key_value_metadata(Some(vec![note])).build();
    let schema =
        parse_message_type("message table { required double x; required double y; }").unwrap();
    let file = File::create(scratch.path("birds.parquet")).unwrap();
    let mut writer = SerializedFileWriter::new(file, schema.into(), properties.into()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    while let Some(mut column) = group.next_column().unwrap() {
        column.typed::<DoubleType>().write_batch(&[1.0, 2.5], None, None).unwrap();
        column.close().unwrap();
    }
    group.close().and(writer.close()).unwrap();
    let model =
        Inputs::new().init("pigeons", scratch.path("birds.parquet")).apply(town::model().steps(0));
    run(&scratch.everything("out"), &model.unwrap());
    assert_eq!(
        scratch.read("out/pigeons.csv"),
        "step,id,x,y,badge\n0,10,1.0,1.0,\n0,15,2.5,2.5,\n"
    );
}

#[test]
fn a_file_without_its_footer_is_refused() {
    let scratch = Scratch::new();
    let cut = Inputs::new().init("pigeons", scratch.write("cut.parquet", "PAR1 and then nothing"));
    assert_refused(cut.apply(town::model()), &["cut.parquet", "whole"]);
}

#[test]
fn decimals_are_read_under_every_usual_compression() {
    #[derive(krab::Data)]
    struct Price {
        share: f64,
        count: i32,
    }

    let scratch = Scratch::new();
    let schema = "message table { required int32 share (DECIMAL(2,2)); required int32 count (DECIMAL(5,0)); }";
    let (zstd, gzip) =
        (Compression::ZSTD(Default::default()), Compression::GZIP(Default::default()));
    for compression in [zstd, gzip, Compression::LZ4_RAW] {
        let properties = WriterProperties::builder().set_compression(compression).build();
        let (file, schema) =
            (File::create(scratch.path("prices")).unwrap(), parse_message_type(schema).unwrap());
        let mut writer = SerializedFileWriter::new(file, schema.into(), properties.into()).unwrap();
        let mut group = writer.next_row_group().unwrap();
        while let Some(mut column) = group.next_column().unwrap() {
            column.typed::<Int32Type>().write_batch(&[5, -90, 0], None, None).unwrap();
            column.close().unwrap();
        }
        group.close().and(writer.close()).unwrap();
        let prices = read_table::<Price>(scratch.path("prices")).unwrap();
        assert_eq!(
            Vec::from_iter(prices.iter().map(|one| (one.share, one.count))),
            [(0.05, 5), (-0.9, -90), (0.0, 0)]
        );
    }
}

#[test]
fn dates_have_their_own_types() {
    // 2026-03-01 is 20,513 days after 1970 began.
    for (length, expected) in [
        ("1 week", Field::Date(20_520)),
        ("6 hours", Field::TimestampMillis((20_513 * 24 + 6) * 3_600_000)),
    ] {
        let (scratch, model) = (
            Scratch::new(),
            town::model().start_date(krab::Date::new(2026, 3, 1)).step_length(length),
        );
        run(&scratch.everything("out").format(Format::Parquet), &model);
        assert_eq!(
            rows(&scratch.path("out/metrics.parquet")).remove(1).into_columns()[1],
            ("date".into(), expected)
        );
    }
}
