//! The nodes, ways and relations of an OpenStreetMap file, in either of its formats.

use std::path::Path;

use krab_core::Error;
use krab_io::plugin::errors::{excerpt, file_error};
use krab_io::plugin::inputs::{Tag, XmlFile};
use osmpbf::{BlobDecode, BlobReader, RelMemberType};

use super::collector::parser_message;
use crate::geometry::Xy;

pub(super) struct Element<'a> {
    pub(super) id: i64,
    pub(super) content: Content,
    pub(super) tags: Vec<(&'a str, &'a str)>,
}

pub(super) enum Content {
    Node(Xy),
    /// The ids of its nodes.
    Way(Vec<i64>),
    /// The ids of the ways that bound its area.
    Relation(Vec<i64>),
}

pub(super) type Visitor<'v> = dyn FnMut(Element<'_>) -> Result<(), Error> + 'v;

fn is_border(role: &str) -> bool {
    matches!(role, "outer" | "inner" | "")
}

pub(super) fn each_in_pbf(path: &Path, visit: &mut Visitor<'_>) -> Result<(), Error> {
    let damaged = |cause: osmpbf::Error| {
        file_error(
            path,
            format!("it is no valid PBF file ({}); check that it is whole", parser_message(cause)),
        )
    };
    for blob in BlobReader::from_path(path).map_err(damaged)? {
        let blob = blob.map_err(damaged)?;
        let BlobDecode::OsmData(block) = blob.decode().map_err(damaged)? else { continue };
        for element in block.elements() {
            let node = |id, nano: [i64; 2], tags| Element {
                id,
                content: Content::Node(nano.map(|along| along as f64 / 1e9)),
                tags,
            };
            visit(match element {
                osmpbf::Element::Node(one) => {
                    node(one.id(), [one.nano_lon(), one.nano_lat()], one.tags().collect())
                }
                osmpbf::Element::DenseNode(one) => {
                    node(one.id(), [one.nano_lon(), one.nano_lat()], one.tags().collect())
                }
                osmpbf::Element::Way(way) => Element {
                    id: way.id(),
                    content: Content::Way(way.refs().collect()),
                    tags: way.tags().collect(),
                },
                osmpbf::Element::Relation(relation) => {
                    let ways = relation.members().filter(|member| {
                        member.member_type == RelMemberType::Way
                            && member.role().is_ok_and(is_border)
                    });
                    Element {
                        id: relation.id(),
                        content: Content::Relation(ways.map(|way| way.member_id).collect()),
                        tags: relation.tags().collect(),
                    }
                }
            })?;
        }
    }
    Ok(())
}

pub(super) fn each_in_xml(path: &Path, visit: &mut Visitor<'_>) -> Result<(), Error> {
    let mut file = XmlFile::open(path)?;
    if file.next_child()?.is_none_or(|root| root.name != "osm") {
        return Err(file_error(
            path,
            "it does not start with `<osm>`; give a file from OpenStreetMap",
        ));
    }
    while let Some(element) = file.next_child()? {
        let is_deleted = element.attribute("action") == Some("delete")
            || element.attribute("visible") == Some("false");
        if is_deleted || !matches!(&*element.name, "node" | "way" | "relation") {
            file.rest_of_element()?;
            continue;
        }
        let (id, mut ids, mut tags) = (number(&file, &element, "id")?, Vec::new(), Vec::new());
        let place = (element.name == "node").then(|| place_of(&file, &element)).transpose()?;
        while let Some(child) = file.next_child()? {
            match &*child.name {
                "nd" => {
                    let id = *ids.push_mut(number(&file, &child, "ref")?);
                    // Overpass can write a node's place into the way.
                    if child.attribute("lon").is_some() {
                        visit(Element {
                            id,
                            content: Content::Node(place_of(&file, &child)?),
                            tags: Vec::new(),
                        })?;
                    }
                }
                "member"
                    if child.attribute("type") == Some("way")
                        && is_border(child.attribute("role").unwrap_or_default()) =>
                {
                    ids.push(number(&file, &child, "ref")?);
                }
                "tag" => tags.push(child),
                _ => {}
            }
            file.rest_of_element()?;
        }
        let content = match place {
            Some(place) => Content::Node(place),
            None if element.name == "way" => Content::Way(ids),
            None => Content::Relation(ids),
        };
        visit(Element {
            id,
            content,
            tags: tags
                .iter()
                .filter_map(|tag| tag.attribute("k").zip(tag.attribute("v")))
                .collect(),
        })?;
    }
    Ok(())
}

fn place_of(file: &XmlFile, node: &Tag) -> Result<Xy, Error> {
    Ok([number(file, node, "lon")?, number(file, node, "lat")?])
}

fn number<T: std::str::FromStr>(file: &XmlFile, tag: &Tag, attribute: &str) -> Result<T, Error> {
    let text = tag.attribute(attribute).unwrap_or_default();
    text.trim().parse().map_err(|_| {
        file.refuse(&format!(
            "the `{attribute}` of a `{}` cannot be `{}`; give a number",
            tag.name,
            excerpt(text)
        ))
    })
}
