use std::io::Cursor;

use flow_train::{Direction, Energy, Options, Picture, PictureError, TrainError, train_picture};
use image::codecs::{jpeg::JpegEncoder, png::PngEncoder};
use image::metadata::Orientation;
use image::{
    DynamicImage, GrayImage, ImageBuffer, ImageEncoder, ImageFormat, Luma, Rgba, RgbaImage,
};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::{assert_near, share};

fn read(picture: impl Into<DynamicImage>, format: ImageFormat) -> Result<Picture, PictureError> {
    let mut file = Cursor::new(Vec::new());
    picture.into().write_to(&mut file, format).unwrap();
    Picture::read(Cursor::new(file.into_inner()))
}

/// Black at the top left, half as dark at the bottom right, and `background` elsewhere.
fn two_squares(scale: u32, background: [u8; 4]) -> RgbaImage {
    RgbaImage::from_fn(80 * scale, 40 * scale, |x, y| match (x / scale, y / scale) {
        (8..24, 0..16) => Rgba([0, 0, 0, 255]),
        (56..72, 24..40) => Rgba([128, 128, 128, 255]),
        _ => Rgba(background),
    })
}

#[test]
fn dark_is_likely_transparent_is_empty_and_up_is_up() {
    let pictures = [
        read(two_squares(1, [0; 4]), ImageFormat::Png),
        read(DynamicImage::from(two_squares(15, [255; 4])).into_rgb8(), ImageFormat::Jpeg),
    ];
    for picture in pictures {
        let options =
            Options { bounds: "0,8,100,104".parse().ok(), steps: Some(600), ..Options::default() };
        let model = train_picture(&picture.unwrap(), &options, |_| {}).unwrap().model;
        assert_eq!(model.header().direction, Direction::BaseToData);
        assert_near(share(&model, |x, y| (0.6..2.6).contains(&x) && y > 102.2), 2.0 / 3.0, 0.03);
        assert_near(share(&model, |x, y| (5.4..7.4).contains(&x) && y < 101.8), 1.0 / 3.0, 0.03);
    }
}

#[test]
fn a_unit_is_a_pixel_unless_it_is_placed() {
    let bounds = read(two_squares(10, [0; 4]), ImageFormat::Png).unwrap().bounds();
    assert_eq!((bounds.x(), bounds.y()), ([0.0, 800.0], [0.0, 400.0]));
}

#[test]
fn blank_oversized_and_broken_pictures_are_refused() {
    for pixel in [[255; 4], [0; 4], [90, 90, 90, 255]] {
        assert!(matches!(
            read(RgbaImage::from_pixel(9, 9, Rgba(pixel)), ImageFormat::Png),
            Err(PictureError::Blank)
        ));
    }
    assert!(matches!(
        read(GrayImage::new(8001, 8000), ImageFormat::Png),
        Err(PictureError::TooLarge(8001, 8000))
    ));
    assert!(matches!(Picture::read(Cursor::new(b"x,y\n")), Err(PictureError::Unreadable(_))));
}

#[test]
fn a_jpeg_cut_short_is_refused() {
    let mut file = Cursor::new(Vec::new());
    let picture = DynamicImage::from(two_squares(5, [255; 4])).into_rgb8();
    picture.write_to(&mut file, ImageFormat::Jpeg).unwrap();
    let file = file.into_inner();
    for tenths in 1..10 {
        assert!(Picture::read(Cursor::new(&file[..file.len() * tenths / 10])).is_err(), "{tenths}");
    }
    // Cameras append thumbnails and films.
    assert!(Picture::read(Cursor::new([&file[..], b"more"].concat())).is_ok());
}

/// Pillow wrote the file. Its last scan adds only the last bit of some fine detail.
#[test]
fn a_progressive_jpeg_cut_short_is_refused_in_spite_of_an_end_marker() {
    let file = include_bytes!("../cases/progressive.jpg");
    let last_scan = file.windows(2).rposition(|pair| pair == b"\xff\xda").unwrap();
    for cut in 0..=last_scan {
        let ended = [&file[..cut], b"\xff\xd9"].concat();
        assert!(Picture::read(Cursor::new(ended)).is_err(), "{cut}");
    }
    assert!(Picture::read(Cursor::new([&file[..], &file[..last_scan]].concat())).is_ok());
}

/// The darkness that `picture` gives to each pixel of a square of 200, with the pixel's place.
fn darkness(picture: &Picture) -> Vec<([f64; 2], f64)> {
    let centre = |k: u32| [k % 200, k / 200].map(|index| f64::from(index) + 0.5);
    let points: Vec<_> = (0..200 * 200).map(centre).collect();
    let energies = picture.evaluate(&points);
    points.into_iter().zip(energies.iter().map(|energy| (-energy).exp())).collect()
}

#[test]
fn paper_is_empty_however_it_is_lit() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    for (paper, slope, noise) in
        [(235.0, 0.0, 0.0), (240.0, 0.0, 4.0), (170.0, 0.2, 3.0), (256.0, 0.0, 5.0)]
    {
        let scan = GrayImage::from_fn(200, 200, |x, y| {
            let grain = noise * rng.sample::<f64, _>(StandardNormal);
            let is_ink = (80..120).contains(&x) && (80..120).contains(&y);
            [(if is_ink { 30.0 } else { paper + slope * f64::from(x) } + grain) as u8].into()
        });
        for format in [ImageFormat::Png, ImageFormat::Jpeg] {
            let pixels = darkness(&read(scan.clone(), format).unwrap());
            let on_ink =
                pixels.iter().filter(|(at, _)| at.iter().all(|v| (v - 100.0).abs() < 20.0));
            let total: f64 = pixels.iter().map(|pixel| pixel.1).sum();
            let share = on_ink.map(|pixel| pixel.1).sum::<f64>() / total;
            assert!(share > 0.99, "{paper}, {format:?}: {share}");
        }
    }
}

#[test]
fn a_ramp_a_blob_or_a_grey_badge_keeps_its_light_parts() {
    let blob = |width: f64| {
        move |x: f64, y: f64| (-((x - 100.0).hypot(y - 100.0) / width).powi(2) / 2.0).exp()
    };
    let badge = |x: f64, y: f64| match (x - 100.0).hypot(y - 100.0) {
        ..20.0 => 1.0,
        ..99.0 => 0.2,
        _ => 0.0,
    };
    let shapes: [&dyn Fn(f64, f64) -> f64; 7] = [
        &|x, _| x / 200.0,
        &blob(10.0),
        &blob(17.0),
        &blob(25.0),
        &blob(35.0),
        &blob(60.0),
        &badge,
    ];
    for shape in shapes {
        let shade = |x: u32, y: u32| (255.0 * shape(x.into(), y.into())).round() as u8;
        let picture = GrayImage::from_fn(200, 200, |x, y| [255 - shade(x, y)].into());
        for ([x, y], got) in darkness(&read(picture, ImageFormat::Png).unwrap()) {
            assert_near(255.0 * got, shade(x as u32, 199 - y as u32).into(), 1e-6);
        }
    }
}

#[test]
fn the_view_keeps_a_pictures_proportions() {
    let picture = read(two_squares(5, [0; 4]), ImageFormat::Png).unwrap();
    let view = |bounds: &str| {
        let options = Options { bounds: bounds.parse().ok(), steps: Some(1), ..Options::default() };
        let view = train_picture(&picture, &options, |_| {})?.model.view();
        Ok((view.x()[1] - view.x()[0]) / (view.y()[1] - view.y()[0]))
    };
    assert_near(view("0,400,0,200").unwrap(), 1.0, 1e-5);
    assert_near(view("0,1,0,1").unwrap(), 0.5, 1e-5);
    assert_eq!(view("0,inf,0,1"), Err(TrainError::UnboundedPicture));
}

#[test]
fn a_faint_png_of_16_bits_keeps_every_shade() {
    let shade = |x: u32, y: u32| ((x + y) / 4) as u16;
    let ramp = ImageBuffer::from_fn(200, 200, |x, y| Luma([u16::MAX - shade(x, y)]));
    let grey = DynamicImage::from(ramp);
    for picture in [grey.to_rgba16().into(), grey.to_luma_alpha16().into(), grey] {
        for ([x, y], got) in darkness(&read(picture, ImageFormat::Png).unwrap()) {
            assert_near(65_535.0 * got, shade(x as u32, 199 - y as u32).into(), 1e-6);
        }
    }
}

#[test]
fn a_blank_page_of_8_bits_is_still_blank_in_16() {
    let page = DynamicImage::from(GrayImage::from_fn(9, 9, |x, _| [250 + x as u8 % 2].into()));
    assert!(matches!(read(page.to_luma16(), ImageFormat::Png), Err(PictureError::Blank)));
}

/// The `image` crate turns the picture that we compare with.
#[test]
fn a_photograph_is_turned_upright_as_its_exif_data_says() {
    let shade = |x: u32, y: u32| [(200 - x / 16 * 40 - y / 16 * 16) as u8].into();
    let stored = DynamicImage::from(GrayImage::from_fn(48, 32, shade));
    for value in 1..=8 {
        let mut upright = stored.clone();
        upright.apply_orientation(Orientation::from_exif(value).unwrap());
        let upright = read(upright, ImageFormat::Png).unwrap();

        let big = [b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01", &[0, value, 0, 0][..]];
        let little = [b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0", &[value, 0, 0, 0][..]];
        let (mut jpeg, mut png) = (Vec::new(), Vec::new());
        let mut encoder = JpegEncoder::new_with_quality(&mut jpeg, 100);
        encoder.set_exif_metadata(big.concat()).unwrap();
        stored.write_with_encoder(encoder).unwrap();
        let mut encoder = PngEncoder::new(&mut png);
        encoder.set_exif_metadata(little.concat()).unwrap();
        stored.write_with_encoder(encoder).unwrap();

        for file in [jpeg, png] {
            let picture = Picture::read(&file[..]).unwrap();
            assert_eq!(picture.bounds(), upright.bounds());
            for (got, wanted) in darkness(&picture).into_iter().zip(darkness(&upright)) {
                assert_near(got.1, wanted.1, 0.005);
            }
        }
    }
}
