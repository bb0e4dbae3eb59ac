//! Who may use a line as a road, in which direction and how fast. The attributes are those of OpenStreetMap, which other
//! files often have too. The rules decide users' results, and so are fixed.

use krab_core::Choice;

use crate::features::{Feature, FeatureSet};

const KM_PER_HOUR: f64 = 1.0 / 3.6;
const KM_PER_MILE: f64 = 1.609_344;

/// In km/h.
const WALKING_SPEED: f64 = 5.0;
const UNKNOWN_SPEED: f64 = 30.0;

/// Values of `highway` that are no way for anyone, and those that are none for cars.
const NO_WAY: [&str; 10] = [
    "abandoned",
    "bus_guideway",
    "bus_stop",
    "construction",
    "planned",
    "proposed",
    "raceway",
    "razed",
    "rest_area",
    "services",
];
const NO_CARS: [&str; 13] = [
    "bridleway",
    "busway",
    "corridor",
    "cycleway",
    "elevator",
    "escape",
    "footway",
    "path",
    "pedestrian",
    "platform",
    "steps",
    "track",
    "via_ferrata",
];

/// Who travels on a road network. It can be a parameter of a model.
#[derive(Choice, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Travel {
    /// The roads that are open to cars, with their one-way rules and speed limits.
    Driving,
    /// The roads and paths that are open to pedestrians, in both directions, at 5 km/h.
    Walking,
    /// Every line of the file, with its one-way rule and speed limit.
    Any,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Directions {
    Both,
    Forward,
    Backward,
}

/// Reads the attributes of the features of one set.
pub(super) struct Rules {
    travel: Travel,
    class: Option<u32>,
    one_way: Option<u32>,
    speed: Option<u32>,
    junction: Option<u32>,
    area: Option<u32>,
    /// The most specific first.
    access: Vec<u32>,
    /// Geofabrik's shapefiles call the class `fclass`, and a direction `F`, `T` or `B`.
    is_geofabrik: bool,
}

impl Rules {
    pub(super) fn new(set: &FeatureSet, travel: Travel) -> Self {
        let access: &[_] = if travel == Travel::Walking {
            &["foot", "access"]
        } else {
            &["motorcar", "motor_vehicle", "vehicle", "access"]
        };
        Self {
            travel,
            class: set.column("highway").or(set.column("fclass")),
            one_way: set.column("oneway"),
            speed: set.column("maxspeed"),
            junction: set.column("junction"),
            area: set.column("area"),
            access: access.iter().filter_map(|name| set.column(name)).collect(),
            is_geofabrik: set.column("fclass").is_some(),
        }
    }

    fn class<'a>(&self, feature: &'a Feature) -> &'a str {
        let class = feature.attribute(self.class).unwrap_or_default();
        class.split_once("_grade").map_or(class, |(track, _)| track)
    }

    pub(super) fn allows(&self, feature: &Feature) -> bool {
        let (class, access) = (
            self.class(feature),
            self.access.iter().find_map(|&column| feature.attribute(Some(column))),
        );
        let is_open = !NO_WAY.contains(&class) && !matches!(access, Some("no" | "private"));
        match self.travel {
            Travel::Driving => {
                is_open && !NO_CARS.contains(&class) && feature.attribute(self.area) != Some("yes")
            }
            Travel::Walking => is_open && !class.starts_with("motorway"),
            Travel::Any => true,
        }
    }

    pub(super) fn directions(&self, feature: &Feature) -> Directions {
        let is_implied = self.class(feature) == "motorway"
            || matches!(feature.attribute(self.junction), Some("roundabout" | "circular"));
        match feature.attribute(self.one_way).map(str::to_ascii_lowercase).as_deref() {
            _ if self.travel == Travel::Walking => Directions::Both,
            Some("f") if self.is_geofabrik => Directions::Forward,
            Some("t") if self.is_geofabrik => Directions::Backward,
            Some("yes" | "y" | "true" | "t" | "1" | "1.0" | "ft") => Directions::Forward,
            Some("-1" | "-1.0" | "reverse" | "tf") => Directions::Backward,
            None if is_implied => Directions::Forward,
            _ => Directions::Both,
        }
    }

    /// In metres per second.
    pub(super) fn speed(&self, feature: &Feature) -> f64 {
        let usual = match self.class(feature) {
            "motorway" => 110.0,
            "trunk" => 80.0,
            "primary" | "motorway_link" => 60.0,
            "secondary" | "trunk_link" | "primary_link" => 50.0,
            "tertiary" | "secondary_link" | "tertiary_link" | "unclassified" => 40.0,
            "service" | "track" => 20.0,
            "living_street" => 10.0,
            class if NO_CARS.contains(&class) => WALKING_SPEED,
            _ => UNKNOWN_SPEED,
        };
        let limit = feature.attribute(self.speed).and_then(speed_limit).unwrap_or(usual);
        KM_PER_HOUR * if self.travel == Travel::Walking { WALKING_SPEED } else { limit }
    }
}

/// The km/h in a text such as `50`, `30 mph` or `50;70`.
fn speed_limit(text: &str) -> Option<f64> {
    let number = text
        .trim()
        .split(|letter: char| !letter.is_ascii_digit() && letter != '.')
        .next()?
        .parse::<f64>()
        .ok()?;
    Some(if text.contains("mph") { number * KM_PER_MILE } else { number })
        .filter(|speed| (1.0..1000.0).contains(speed))
}
