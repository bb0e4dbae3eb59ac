//! One table, as many people would save it.

use std::io::Write;

use flate2::write::GzEncoder;
use krab::Error;
use krab::files::read_table;
use krab::prelude::*;

use crate::{Scratch, assert_refused};

#[derive(Data, Debug, PartialEq)]
enum Sex {
    Female,
    Male,
}

#[derive(Data, Debug, PartialEq)]
struct Person {
    name: String,
    household_id: u32,
    weight: Option<f64>,
    sex: Sex,
}

pub(crate) const CLEAN: &str = "name,household_id,weight,sex\nZoë,1000,61.5,Female\nAl,3,,Male\n";

fn read(content: impl AsRef<[u8]>) -> Result<(Vec<Person>, Vec<String>), Error> {
    read_table(Scratch::new().write("people.csv", content)).map(|read| {
        let warnings = read.warnings.clone();
        (read.into_vec(), warnings)
    })
}

fn expected() -> Vec<Person> {
    let person = |name: &str, household_id, weight, sex| Person {
        name: name.into(),
        household_id,
        weight,
        sex,
    };
    vec![person("Zoë", 1000, Some(61.5), Sex::Female), person("Al", 3, None, Sex::Male)]
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut out = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    out.write_all(bytes).and(out.finish()).unwrap()
}

#[test]
fn every_form_in_every_encoding_gives_the_same_rows() {
    let forms = [
        CLEAN.to_owned(),
        CLEAN.trim_end().to_owned(),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "\t").replace('.', ","),
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace(',', ";"),
        CLEAN.replace(',', " , "),
        CLEAN.replace('\n', ",,\n"),
        CLEAN.replace('\n', "\n\n,,,\n# a note, with a comma and a \"\n"),
        CLEAN.replace("1000", "1e3").replace(",3,", ",3.0,").replace("Male", "MALE"),
        format!("sep=,\nPeople by name and weight\nExported,2026\n\n{CLEAN}"),
        format!("# name,household_id,weight,sex are the columns\n{CLEAN}"),
        format!("# {CLEAN}"),
        CLEAN.replace("name,household_id,weight,sex", "# name household_id weight sex"),
        CLEAN.replace("Al", "# name,household_id,weight,sex\nAl"),
        "name household_id weight sex\n\"1\" Zoë 1000 61.5 Female\n\"2\" Al 3 NA Male\n".to_owned(),
        "\"name\", \"household_id\",\"weight\",\"sex\"\n\"Zoë\" ,\"1000\",\"61,5\",\"Female\"\nAl,3,NA,Male\n".to_owned(),
        "SEX,Weight,Household ID,Name\nfemale,61.5,1000,Zoë\nmale,,3,Al\n".to_owned(),
        ",name,household_id,weight,sex\n0,Zoë,1000,61.5,Female\n1,Al,3,,Male\n".to_owned(),
        "Unnamed: 0,name,household_id,weight,sex\n0,Zoë,1000,61.5,Female\n1,Al,3,,Male\n".to_owned(),
        "name  household_id weight sex\n Zoë  1000  61.5 Female \nAl 3 NA Male\n".to_owned(),
    ];
    let encodings: [fn(&str) -> Vec<u8>; 8] = [
        |text| text.into(),
        |text| format!("\u{feff}{text}").into(),
        |text| text.chars().map(|letter| letter as u8).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| gzip(text.as_bytes()),
        |text| gzip(format!("\u{feff}{text}").as_bytes()),
    ];
    for form in &forms {
        for (end, encode) in
            ["\n", "\r\n", "\r"].into_iter().flat_map(|end| encodings.map(|one| (end, one)))
        {
            assert_eq!(
                read(encode(&form.replace('\n', end))),
                Ok((expected(), Vec::new())),
                "{form}"
            );
        }
    }
}

#[test]
fn faults_name_the_file_the_line_and_the_column() {
    let semicolons = CLEAN.replace(',', ";");
    let cases: [(String, &[&str]); 16] = [
        (
            CLEAN.replace(",3,", ",3.5,"),
            &["line 3, column `household_id`", "`3.5`", "0 to 4294967295"],
        ),
        (CLEAN.replace(",3,", ",,"), &["line 3, column `household_id`", "empty"]),
        (CLEAN.replace("61.5", "1e999"), &["line 2, column `weight`"]),
        (CLEAN.replace("Male", "M"), &["line 3, column `sex`", "one of Female, Male"]),
        (CLEAN.replace(",Male", ""), &["line 3", "3 of 4 columns", "`sex`"]),
        (CLEAN.replace("61.5", "61,5"), &["line 2", "5 of 4 columns"]),
        (CLEAN.replace("Zoë", "\"Zoë"), &["line 2", "quotes of column 1"]),
        (CLEAN.replace("Zoë", "\"Zoë").replace("Al", "\"Al"), &["line 2", "quotes"]),
        (CLEAN.replace("Al", "#1"), &["line 3", "a comment or a row"]),
        (CLEAN.replace("weight", "NAME"), &["line 1", "two columns", "`name`"]),
        (CLEAN.replace("sex", "gender"), &["no column `sex`", "`gender`"]),
        (
            CLEAN.replace("1000", "\"1,000\"").replace("61.5", "61"),
            &["line 2, column `household_id`", "thousands"],
        ),
        (
            semicolons.replace("1000", "1.000").replace("61.5", "61"),
            &["line 2", "`1.000`", "thousands"],
        ),
        (
            semicolons.replace("61.5", "61,5").replace("1000", "1.000"),
            &["line 2", "one decimal mark"],
        ),
        (String::new(), &["no header", "`household_id`"]),
        ("PK\x03\x04".to_owned(), &["not text", "as CSV"]),
    ];
    for (content, words) in cases {
        assert_refused(read(content), &[words, &["people.csv"]].concat());
    }
    let whole = gzip(CLEAN.as_bytes());
    assert_refused(read(&whole[..whole.len() - 9]), &["people.csv", "whole"]);
}

#[test]
fn unknown_columns_get_one_warning() {
    let (rows, warnings) = read(CLEAN.replace('\n', ",a,b\n")).unwrap();
    assert_eq!((rows, warnings.len()), (expected(), 1));
    assert!(warnings[0].ends_with("left out: `a`, `b`"), "{warnings:?}");
}
