//! postcard itself reads every kind of file that we write, as `docs/format.md` lays it out.

use std::collections::BTreeSet;
use std::fs;

use flow_nostd::Direction;
use flow_nostd::file::{self, tag};
use flow_tests::models::{Sensors, flow_train};
use flow_tests::process::output;
use flow_train::Model;
use serde::Deserialize;

/// A monitor's channel: its usual score, weight and given features, and then its tables.
type Channel = ((f32, f32, u32), Vec<u8>, Vec<f32>, Vec<u8>, u32, Vec<f32>);

/// What is left of a file or a section.
struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn take<T: Deserialize<'a>>(&mut self) -> T {
        let (value, rest) = postcard::take_from_bytes(self.0).unwrap();
        self.0 = rest;
        value
    }

    fn repeat<T: Deserialize<'a>>(&mut self, count: usize) -> Vec<T> {
        (0..count).map(|_| self.take()).collect()
    }
}

/// Reads the whole file, holds it against the model, and returns the tags of its sections.
fn read(model: &Model) -> Vec<u8> {
    let (mut fields, header) = (Fields(model.bytes()), model.header());
    assert_eq!(fields.take::<([u8; 4], u8)>(), (*b"FLOW", file::VERSION));
    assert_eq!(fields.take::<u32>(), u32::from(header.direction == Direction::DataToBase));
    assert_eq!((header.affine.matrix, header.affine.offset), fields.take());
    let layers = model.layers().iter().map(|own| [own.w.x, own.w.y, own.u.x, own.u.y, own.b]);
    assert_eq!(fields.take::<Vec<[f32; 5]>>(), layers.collect::<Vec<_>>());
    assert_eq!((header.threshold, header.names, header.view), fields.take());

    let mut tags = Vec::new();
    while fields.0.len() > size_of::<u32>() {
        let (tag, bytes) = fields.take();
        read_section(model, tag, Fields(bytes));
        tags.push(tag);
    }
    let _checksum: [u8; 4] = fields.take();
    tags
}

fn read_section(model: &Model, tag: u8, mut fields: Fields) {
    let inputs = model.inputs();
    match tag {
        tag::BASE => {
            let rows = fields.repeat(model.components());
            assert!(rows.into_iter().map(flow_nostd::Gaussian::new).eq(model.gaussians().to_vec()));
        }
        tag::BOUNDS => {
            let [[low, high, ..], _]: [[f32; 4]; 2] = fields.take();
            assert_eq!([low, high].map(f64::from), model.bounds().unwrap().x());
        }
        tag::INPUTS => {
            let ranges: Vec<[f32; 2]> = fields.take();
            assert!(ranges.into_iter().eq(inputs.iter().map(|input| input.range)));
            fields.repeat::<[f32; 6]>(inputs.len() * (inputs.len() + 3) / 2);
            fields.repeat::<[f32; 3]>(model.layers().len() * inputs.len());
        }
        tag::INPUT_MAPS => {
            for input in inputs {
                assert_eq!(fields.take::<[f32; 2]>()[0], input.range[0]);
                while fields.take::<[f32; 2]>()[0] != input.range[1] {}
            }
        }
        tag::WEIGHTS => _ = fields.repeat::<f32>(model.components() * inputs.len()),
        tag::EXTRAPOLATION => _ = fields.repeat::<[f32; 4]>(inputs.len()),
        tag::PERSISTENCE => assert_eq!(fields.take::<u16>(), model.persistence()),
        tag::INPUT_NAMES if model.monitor().is_some() => {
            assert_eq!(fields.take::<Vec<String>>(), model.row());
        }
        tag::INPUT_NAMES => {
            assert!(fields.take::<Vec<&str>>().into_iter().eq(inputs.iter().map(|own| &own.name)));
        }
        tag::POSITIONS => {
            assert_eq!(fields.take::<(Vec<u32>, [u32; 2])>().0.len(), model.row().len())
        }
        tag::MISSING => assert_eq!(fields.take::<Vec<Vec<f64>>>(), model.missing_values()),
        tag::BASELINES => _ = fields.take::<([[f32; 2]; 2], Vec<[f32; 2]>, [f32; 3], f32)>(),
        tag::MONITOR => {
            let description = model.monitor().unwrap();
            let (window, smooth, _memory, given): (u16, u16, u16, usize) = fields.take();
            assert_eq!(
                (window, smooth, given),
                (description.window, description.smooth, inputs.len())
            );
            assert_eq!(fields.take::<Vec<[f32; 4]>>().len(), model.row().len());
            let regimes = |(_, sources, records, ..): Channel| {
                records.len() / (2 + sources.len() * (sources.len() + 3) / 2)
            };
            assert_eq!(
                fields.take::<Vec<Channel>>().into_iter().map(regimes).next(),
                Some(description.regimes)
            );
        }
        tag::DESCRIPTION => assert_eq!(Some(&fields.take()), model.monitor()),
        tag::RIVALS => _ = fields.take::<(Vec<[f32; 2]>, Channel, [f32; 4])>(),
        _ => panic!("this test does not know section {tag}"),
    }
    assert!(fields.0.is_empty(), "section {tag} goes on");
}

#[test]
fn postcard_reads_every_kind_of_file() {
    let folder = tempfile::tempdir().unwrap();
    let mut log = String::from("pressure,current,load\n");
    for (line, [pressure, current]) in Sensors::PUMP.log(1000, 0).into_iter().enumerate() {
        log += &format!("{pressure},{current},{}\n", pressure + (line % 9) as f64);
    }
    fs::write(folder.path().join("log.csv"), log).unwrap();

    let mut tags = BTreeSet::new();
    for options in [
        "--target banana --components 1 --layers 2",
        "--target split-ring --components 3 --layers 4",
        "--energy x+y^2 --bounds 0,3,-1,1 --layers 2",
        "--energy (x-a)^2+(y-b*x^2)^2 --given a=0..1 --given b=0..1 --layers 2",
        "--energy y^2-log(s*exp(-(x-8)^2)+exp(-(x+8)^2)) --given s=0.1..10 --components 2 --layers 2",
        "--data log.csv --columns 1,2 --layers 4",
        "--data log.csv --columns 1,2 --layers 4 --given load --missing 0,9999.9 --persist 300",
        "--data log.csv --columns 1,2 --given load --window 4",
    ] {
        output(flow_train(folder.path()).args(["train", "--no-plot"]).args(options.split(' ')));
        let bytes = fs::read(folder.path().join("flow.bin")).unwrap();
        tags.extend(read(&Model::from_bytes(&bytes).unwrap()));
    }
    assert!(
        tags.is_superset(&[1, 2, 3, 4, 5, 6, 8, 64, 65, 66, 67, 68, 72, 73].into()),
        "{tags:?}"
    );
}
