use krab::ErrorKind;
use krab::prelude::*;

use crate::assert_mentions;

#[derive(Choice, Clone, Copy, Debug, PartialEq)]
enum Shape {
    Moore,
    VonNeumann,
}

#[derive(Parameters, Clone, Debug, PartialEq)]
struct Params {
    /// A chance,
    /// on two lines.
    #[param(default = 0.7, range = 0.0..=0.7)]
    chance: f32,
    #[param(default = 0.0, range = -1.0..1.0)]
    bias: f64,
    #[param(default = 1.0)]
    scale: f32,
    #[param(default = 3)]
    lives: u8,
    #[param(default = 1, range = 1..)]
    salt: u64,
    #[param(default = false)]
    shy: bool,
    #[param(default = Shape::Moore)]
    shape: Shape,
    #[param(default = vec![vec![1, 2], vec![]], range = 0..10)]
    contacts: Vec<Vec<i32>>,
}

#[test]
fn values_are_read_as_people_type_them() {
    let mut params = Params::default();
    for (name, text) in [
        ("chance", " .25 "),
        ("bias", "-1"),
        ("lives", "2e2"),
        ("salt", "18_446_744_073_709_551_615"),
        ("shy", "TRUE"),
        ("shape", "\"Von_Neumann\""),
        ("contacts", "[[3.0, 4,], [], [5]]"),
    ] {
        params.set(name, text).unwrap();
    }
    let contacts = vec![vec![3, 4], vec![], vec![5]];
    let (shape, salt) = (Shape::VonNeumann, u64::MAX);
    assert_eq!(
        params,
        Params {
            chance: 0.25,
            bias: -1.0,
            scale: 1.0,
            lives: 200,
            salt,
            shy: true,
            shape,
            contacts
        }
    );
}

#[test]
fn values_read_back_as_they_print() {
    let mut params = Params::default();
    for param in Params::declared() {
        params.set(param.name(), &param.value(&params).to_string()).unwrap();
    }
    assert_eq!(params, Params::default());
    let chance = &Params::declared()[0];
    assert_eq!(
        (chance.help(), chance.value(&params).to_string().as_str()),
        ("A chance, on two lines.", "0.7")
    );
}

#[test]
fn bad_values_are_refused_with_what_would_do() {
    for (name, text, remedy) in [
        ("chance", "0.71", "a number from 0 to 0.7"),
        ("chance", "NaN", "a number"),
        ("chance", "0,5", "a number"),
        ("chance", "", "a number"),
        ("bias", "1", "from -1 to below 1"),
        ("scale", "inf", "a number"),
        ("scale", "1e300", "a number"),
        ("lives", "256", "a whole number from 0 to 255"),
        ("lives", "-1", "a whole number"),
        ("lives", "1.5", "a whole number"),
        ("salt", "0", "from 1 up"),
        ("salt", "1e17", "a whole number"),
        ("shy", "maybe", "true or false"),
        ("shape", "hex", "one of moore, von_neumann"),
        ("contacts", "[[1,10]]", "from 0 to below 10"),
        ("contacts", "[[1,,2]]", "a list"),
        ("chanse", "0.5", "did you mean `chance`?"),
        ("zzz", "0.5", "there are: chance, bias"),
    ] {
        let mut params = Params::default();
        let error = params.set(name, text).unwrap_err();
        assert_mentions(&error, &[name, remedy]);
        assert_eq!((error.kind(), params), (ErrorKind::Input, Params::default()));
    }
}

#[test]
fn values_set_in_code_are_checked_too() {
    let model = Model::new("params", |_, _: &Params| {});
    let mut sim = model.clone().params(Params { lives: 9, ..Params::default() }).build().unwrap();
    assert_eq!(sim.inspect(|params: Res<Params>| params.lives).unwrap(), 9);
    let error = model.params(Params { bias: f64::NAN, ..Params::default() }).build().err().unwrap();
    assert_mentions(&error, &["`bias` cannot be `NaN`"]);
}

#[test]
fn a_number_beyond_its_type_is_told_the_limit_of_the_type() {
    #[derive(Parameters, Clone)]
    struct Open {
        #[param(default = 1.0, range = 0.0..)]
        radius: f32,
        #[param(default = 1)]
        count: u64,
    }

    let refusal = |name, value| Open::default().set(name, value).unwrap_err().to_string();
    assert!(refusal("radius", "1e300").ends_with("within ±3.4028235e38"));
    assert!(refusal("count", "1e30").ends_with("its type holds 0 to 18446744073709551615"));
}
