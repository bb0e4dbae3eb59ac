//! Brings a run's map files into one world, and packs the result as checkpoints hold it.

mod clean;
mod project;
mod stored;

use krab_core::Error;
use krab_fields::Cell;
use krab_io::plugin::errors::{file_error, input_error};
use krab_io::plugin::maps::{
    CellFinder, Georeference, LOCAL_CRS, MapFile, MapRequest, MapSummary, PackedMap,
};

pub(crate) use self::clean::clean;
pub(crate) use self::project::rounded;
pub(crate) use self::stored::StoredMap;
use crate::crs::{Crs, Extent, Frame, StoredFrame, choose, require_overlap};
use crate::features::FeatureSet;
use crate::geometry::{Bounds, Xy};
use crate::read::{FileContent, read_features};

/// About so many vertices of a file stand for it when a projection is chosen.
const SAMPLES: usize = 500;

/// The world reaches beyond the files by this share of their longer side, and by at least so many metres.
const MARGIN: f64 = 0.03;
const MIN_MARGIN: f64 = 10.0;

/// A raster widens the world only up to this side, in metres, or to twice that of the other maps.
const MAX_WIDENED_SIDE: f64 = 2e6;

pub(crate) fn read_maps(
    request: &MapRequest<'_>,
    warnings: &mut Vec<String>,
) -> Result<PackedMap, Error> {
    let mut sets = Vec::new();
    let mut sources = Vec::new();
    for file in request.files {
        let FileContent { mut set, crs, warnings: notes } = read_features(file, request.memory)?;
        warnings.extend(notes);
        let crs = crs_of(file, crs.as_deref())?;
        // Wrong coordinates are the first thing to mend, and would mislead the repairs.
        Source::of_features(file, crs.clone(), &set)?;
        clean(&mut set, file.content, crs.as_ref(), warnings)?;
        sources.push(Source::of_features(file, crs, &set)?);
        sets.push(set);
    }
    for (file, grid) in request.rasters {
        // A raster alone may well be in plain metres.
        let is_plain = grid.crs.is_none() && request.files.is_empty();
        let crs = if is_plain { None } else { crs_of(file, grid.crs.as_deref())? };
        sources.push(Source::of_raster(file, crs, grid)?);
    }

    let mut frame = frame_for(&sources, sets.len(), request.crs, warnings)?;
    for (set, source) in sets.iter_mut().zip(&sources) {
        project::into_world(set, &frame, source.crs.as_ref())?;
    }
    let vertices =
        sets.iter().flat_map(|set| &set.features).flat_map(|feature| feature.shape.vertices());
    let mut bounds = Bounds::of(vertices);
    if let Some(((file, grid), source)) = request.rasters.first().zip(sources.get(sets.len())) {
        let converter =
            frame.converter(source.crs.as_ref()).map_err(|cause| file_error(&file.path, cause))?;
        let raster = Bounds::of(
            bounds_of(grid).lattice().filter_map(|point| converter.to_world(&frame, point)),
        );
        let fits = |raster: &Bounds| {
            bounds.is_none_or(|others| {
                raster.longer_side() <= MAX_WIDENED_SIDE.max(2.0 * others.longer_side())
            })
        };
        bounds = raster.filter(fits).into_iter().chain(bounds).reduce(Bounds::union);
    }
    let bounds = with_margin(bounds.ok_or_else(|| {
        input_error("--crs: the maps lie outside that projection; leave --crs out")
    })?);
    let origin = bounds.min.map(f64::floor);
    let shift = |point: Xy| [point[0] - origin[0], point[1] - origin[1]];
    let paths = sets
        .iter_mut()
        .flat_map(|set| &mut set.features)
        .flat_map(|feature| feature.shape.paths_mut());
    paths.flatten().for_each(|vertex| *vertex = shift(*vertex));
    (frame.stored.origin, frame.stored.bounds) =
        (origin, Bounds { min: [0.0; 2], max: shift(bounds.max).map(f64::ceil) });

    let summary = MapSummary { crs: frame.crs().map(|crs| crs.text.clone()), origin };
    Ok(PackedMap { bytes: StoredMap::new(frame.stored, sets).pack(), summary })
}

pub(crate) fn with_margin(bounds: Bounds) -> Bounds {
    bounds.grown(MIN_MARGIN.max(MARGIN * bounds.longer_side()))
}

fn bounds_of(grid: &Georeference) -> Bounds {
    Bounds { min: grid.corner, max: grid.point_at(grid.size.map(f64::from)) }
}

/// The coordinate system that the user states, or else the file's `own`. `None` for plain metres.
fn crs_of(file: &MapFile, own: Option<&str>) -> Result<Option<Crs>, Error> {
    let name = &file.name;
    let remedy = format!(
        "state it with `--map-crs {name}=EPSG:CODE`, or `--map-crs {name}={LOCAL_CRS}` for plain metres"
    );
    match file.crs.as_deref().or(own) {
        Some(LOCAL_CRS) => Ok(None),
        Some(text) => Crs::parse(text)
            .map(Some)
            .map_err(|cause| file_error(&file.path, format!("{cause}; {remedy}"))),
        None => Err(file_error(
            &file.path,
            format!(
                "it has no coordinate system, such as a `.prj` file beside it would give; {remedy}"
            ),
        )),
    }
}

/// A file, and where it lies.
struct Source<'a> {
    file: &'a MapFile,
    /// Both are `None` for plain metres.
    crs: Option<Crs>,
    extent: Option<Extent<'a>>,
}

impl<'a> Source<'a> {
    fn of_features(file: &'a MapFile, crs: Option<Crs>, set: &FeatureSet) -> Result<Self, Error> {
        let vertices = || {
            set.features
                .iter()
                .flat_map(|feature| feature.shape.vertices().map(|vertex| (vertex, feature.number)))
        };
        let extremes = [(0, -1.0), (0, 1.0), (1, -1.0), (1, 1.0)].map(|(axis, sign)| {
            vertices().max_by(|a, b| (sign * a.0[axis]).total_cmp(&(sign * b.0[axis])))
        });
        let spread = vertices().step_by(vertices().count().div_ceil(SAMPLES).max(1));
        // The corners of a box around the whole Earth all lie on one meridian.
        let boxes = set.features.iter().flat_map(|feature| {
            feature
                .shape
                .paths()
                .filter(|_| feature.shape.dimension() > 0)
                .filter_map(|path| Some((Bounds::of(path.iter().copied())?, feature.number)))
        });
        let widest = boxes
            .filter(|one| crs.as_ref().is_some_and(Crs::is_geographic) && one.0.sides()[0] > 180.0)
            .take(1);
        let inside =
            widest.flat_map(|(bounds, number)| bounds.lattice().map(move |point| (point, number)));
        let (samples, numbers): (_, Vec<_>) =
            spread.chain(extremes.into_iter().flatten()).chain(inside).unzip();
        let locate = |nth: usize| format!(", {} {}", set.noun(), numbers[nth]);
        Ok(Self {
            file,
            extent: crs
                .clone()
                .map(|crs| Extent::new(file, crs, samples, false, locate))
                .transpose()?,
            crs,
        })
    }

    fn of_raster(file: &'a MapFile, crs: Option<Crs>, grid: &Georeference) -> Result<Self, Error> {
        let samples = bounds_of(grid).lattice().collect();
        Ok(Self {
            file,
            extent: crs
                .clone()
                .map(|crs| Extent::new(file, crs, samples, true, |_| String::new()))
                .transpose()?,
            crs,
        })
    }
}

/// A frame whose origin is still that of its coordinate system. The first `vector_files` of the `sources` are no rasters.
fn frame_for(
    sources: &[Source<'_>],
    vector_files: usize,
    stated: Option<&str>,
    warnings: &mut Vec<String>,
) -> Result<Frame, Error> {
    let nowhere = Bounds { min: [0.0; 2], max: [0.0; 2] };
    let extents = Vec::from_iter(sources.iter().filter_map(|source| source.extent.as_ref()));
    if let Some(plain) = sources.iter().find(|source| source.extent.is_none()) {
        let other = extents
            .first()
            .map(|other| other.file.path.display().to_string())
            .or(stated.map(|_| "--crs".to_owned()));
        let Some(other) = other else { return Ok(Frame::plain(nowhere)) };
        let cause = format!(
            "it is in plain metres, and so has no place beside {other}; state its coordinate system with `--map-crs {}=EPSG:CODE`",
            plain.file.name
        );
        return Err(file_error(&plain.file.path, cause));
    }
    require_overlap(&extents)?;
    // A raster may cover far more than the model does.
    let deciding = if vector_files > 0 { &extents[..vector_files] } else { &extents[..1] };
    let (crs, centre) = choose(stated, deciding, &extents, warnings)?;
    for extent in extents.iter().filter(|extent| extent.crs.lacks_datum_shift(centre)) {
        let (path, name) = (extent.file.path.display(), extent.crs.name());
        warnings.push(format!("{path}: no shift from the datum of {name} to WGS 84 is known, so its longitudes and latitudes may be some hundred metres off"));
    }
    Frame::new(StoredFrame { crs: Some(crs.text), centre, origin: [0.0; 2], bounds: nowhere })
        .map_err(input_error)
}

/// For each cell of the grid `to`, finds the cell of `from` that holds its centre.
pub(crate) fn cell_finder(from: &Georeference, to: &Georeference) -> Result<CellFinder, String> {
    let [from_crs, to_crs] = [from, to].map(|grid| grid.crs.as_deref().map(Crs::parse).transpose());
    let nowhere = Bounds { min: [0.0; 2], max: [0.0; 2] };
    let to_crs = to_crs?;
    let centre = to_crs
        .as_ref()
        .and_then(|crs| crs.rough_degrees(to.point_at(to.size.map(|side| f64::from(side) / 2.0))));
    let stored = StoredFrame {
        crs: to.crs.clone(),
        centre: centre.unwrap_or_default(),
        origin: [0.0; 2],
        bounds: nowhere,
    };
    let (frame, from, to) = (Frame::new(stored)?, from.clone(), to.clone());
    let (own, other) = (frame.converter(None)?, frame.converter(from_crs?.as_ref())?);
    Ok(Box::new(move |Cell { x, y }| {
        let place =
            own.to_world(&frame, to.point_at([x, y].map(|along| f64::from(along) + 0.5)))?;
        from.cell_at(other.to_grid(&frame, &from, place)?)
    }))
}
