use crate::job::mesh::attribute_for;

#[test]
fn usual_names_are_known() {
    let cases = [
        ("position", "position pos aPos a_position inPosition in_pos vPosition vertexPosition input.Pos vin.position"),
        ("position", "POSITION POSITION0 in.var.POSITION in_var_POSITION0 positionOS vertexPosition_modelspace"),
        ("normal", "inNormal nrm norm aNormal NORMAL v.normal"),
        ("uv", "aTexCoord aTexCoords tex_coords inUV uv0 TEXCOORD TEXCOORD_0 inUVs inUVCoord aTextureCoord"),
        ("uv1", "texcoord1 uv1 uv2 inUV1 TEXCOORD1"),
        ("color", "colour inColor col COLOR0"),
        ("tangent", "tangent a_tangent"),
        ("joints", "inJointIndices BLENDINDICES boneIDs JOINTS_0"),
        ("weights", "boneWeights inJointWeights BLENDWEIGHT weights"),
    ];
    for (attribute, names) in cases {
        for name in names.split(' ') {
            assert_eq!(attribute_for(name), Some(attribute), "{name}");
        }
    }
}

#[test]
fn other_names_are_not_guessed() {
    let names = "exposure instancePos instance.position bitangent aBiTangent binormal POSITION1 COLOR1 TEXCOORD2 uv3 \
                 prevPosition normalMatrix column in 0 _ é.";
    for name in names.split(' ').chain([""]) {
        assert_eq!(attribute_for(name), None, "{name}");
    }
}
