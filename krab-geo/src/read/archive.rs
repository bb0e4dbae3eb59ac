//! The files of one shapefile, from a folder or from a zip archive.

use std::fs::File;
use std::io::{BufReader, Read};

use krab_core::Error;
use krab_io::plugin::errors::{excerpt, read_error};
use krab_io::plugin::maps::sidecar;
use zip::ZipArchive;

use super::collector::Collector;

/// An entry may unpack to this size, and beyond it to [`MAX_RATIO`] times its own. The padded text of a `.dbf` shrinks
/// up to about 200 times, and a run of one byte a thousand times.
const UNCHECKED_BYTES: u64 = 64 << 20;
const MAX_RATIO: u64 = 400;

pub(super) enum ShapefileParts {
    Folder,
    /// The archive, and the name of the `.shp` in it without that ending.
    Zip(ZipArchive<BufReader<File>>, String),
}

impl ShapefileParts {
    pub(super) fn open(collector: &Collector<'_>) -> Result<Self, Error> {
        let path = &collector.file.path;
        if !path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("zip")) {
            return Ok(Self::Folder);
        }
        let file = BufReader::new(File::open(path).map_err(|cause| read_error(path, &cause))?);
        let archive =
            ZipArchive::new(file).map_err(|cause| collector.damaged("zip file", cause))?;
        let names = Vec::from_iter(archive.file_names().flatten().map(String::from));
        let stems = names
            .iter()
            .filter(|name| name.to_ascii_lowercase().ends_with(".shp"))
            .map(|name| &name[..name.len() - 4]);
        let file_name = |stem: &str| stem.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
        // macOS adds a hidden twin of each file.
        let (stems, file_names): (Vec<_>, Vec<_>) = stems
            .map(|stem| (stem, file_name(stem)))
            .filter(|one| !one.1.starts_with("._"))
            .unzip();
        let are_distinct =
            file_names.iter().enumerate().all(|(nth, name)| !file_names[..nth].contains(name));
        let choices = if are_distinct {
            file_names.iter().map(String::as_str).collect()
        } else {
            stems.clone()
        };
        let stem = stems[collector.select(&choices, "shapefile")?].to_owned();
        Ok(Self::Zip(archive, stem))
    }

    /// The content of the file with this `ending`, if there is one.
    pub(super) fn read(
        &mut self,
        ending: &str,
        collector: &mut Collector<'_>,
    ) -> Result<Option<Vec<u8>>, Error> {
        let Self::Zip(archive, stem) = self else {
            return sidecar(&collector.file.path, ending)
                .map(|path| collector.read_whole(&path, 2))
                .transpose();
        };
        let name = format!("{stem}.{ending}");
        let Some(index) = archive
            .file_names()
            .position(|other| other.is_ok_and(|other| other.eq_ignore_ascii_case(&name)))
        else {
            return Ok(None);
        };
        let entry =
            archive.by_index(index).map_err(|cause| collector.damaged("zip file", cause))?;
        let size = entry.size();
        if size > UNCHECKED_BYTES.max(entry.compressed_size().saturating_mul(MAX_RATIO)) {
            let cause = format!(
                "`{}` in it would unpack to {} MiB, over {MAX_RATIO} times its size; if that is right, unpack it first",
                excerpt(&name),
                size >> 20
            );
            return Err(collector.refuse(cause));
        }
        collector.claim((size as usize).saturating_mul(2))?;
        let mut bytes = Vec::new();
        entry
            .take(size + 1)
            .read_to_end(&mut bytes)
            .map_err(|cause| collector.damaged("zip file", cause))?;
        match bytes.len() as u64 == size {
            true => Ok(Some(bytes)),
            false => Err(collector.damaged(
                "zip file",
                format!("`{}` does not have its stated size", excerpt(&name)),
            )),
        }
    }
}
