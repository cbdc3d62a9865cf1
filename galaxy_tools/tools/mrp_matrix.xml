<tool id="mlsupertree_mrp_matrix" name="mlsupertree mrp-matrix" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="BSD-3-Clause">
    <description>export trees as a matrix, for a phylogeny by PAUP* or TNT</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="requirements">
        <edam_operation>operation_0335</edam_operation>
    </expand>
    <command detect_errors="exit_code"><![CDATA[@MRP_MATRIX@]]></command>
    <expand macro="manifest" datasets="trees"/>
    <inputs>
        <expand macro="trees"/>
        <expand macro="mrp_matrix_inputs"/>
    </inputs>
    <outputs>
        <expand macro="mrp_matrix_outputs"/>
    </outputs>
    <tests>
        <test expect_num_outputs="3">
            <param name="trees" value="inputs/base.nwk" ftype="txt"/>
            <expand macro="assert_output" name="output" ftype="nex">
                <has_text_matching expression="(?i)nchar=19"/>
                <has_line_matching expression="\s*Hurvin_longa\s+[01?]{19}"/>
            </expand>
            <expand macro="assert_output" name="name_table" ftype="tabular">
                <has_line line="Avora_prima&#9;Avora_prima"/>
            </expand>
            <expand macro="assert_output" name="summary" ftype="json">
                <has_json_property_with_value property="num_columns" value="19"/>
            </expand>
        </test>
        <!-- PHYLIP cannot hold weights, which get a dataset of their own -->
        <test expect_num_outputs="4">
            <param name="trees" value="inputs/iqtree_ufboot.treefile" ftype="nhx"/>
            <param name="format" value="phylip"/>
            <section name="matrix">
                <param name="support_weights" value="true"/>
            </section>
            <param name="extras" value="columns"/>
            <expand macro="assert_output" name="output" ftype="phylip">
                <has_line line="8 19"/>
            </expand>
            <expand macro="assert_output" name="column_weights" ftype="txt">
                <has_line_matching expression="(\d+ ){18}\d+"/>
                <has_text text="46"/>
            </expand>
            <expand macro="assert_output" name="name_table" ftype="tabular">
                <has_text text="Hurvin_longa"/>
            </expand>
            <output name="columns" ftype="tabular">
                <metadata name="column_names" value="column,tree,tree_number,support,weight,whole_weight,clade_size,clade"/>
                <assert_contents>
                    <has_n_lines n="20"/>
                </assert_contents>
            </output>
        </test>
        <test expect_num_outputs="3">
            <param name="trees" value="inputs/rooted_binary.nwk" ftype="newick"/>
            <param name="format" value="fasta"/>
            <param name="rooted" value="true"/>
            <section name="matrix">
                <param name="coding" value="purvis"/>
                <param name="repeat_columns" value="true"/>
                <param name="plain_names" value="true"/>
            </section>
            <expand macro="assert_output" name="output" ftype="fasta">
                <has_text_matching expression="^>MRP_outgroup\n0+\n"/>
            </expand>
            <expand macro="assert_output" name="name_table" ftype="tabular">
                <has_text text="MRP_outgroup"/>
            </expand>
            <expand macro="assert_output" name="summary" ftype="json">
                <has_json_property_with_text property="coding" text="purvis"/>
                <has_json_property_with_value property="repeat_columns" value="true"/>
                <has_json_property_with_value property="plain_names" value="true"/>
            </expand>
        </test>
        <!-- TNT takes no accents, so the table of names is needed -->
        <test expect_num_outputs="2">
            <param name="trees" value="inputs/accents_nfc_nfd.nwk" ftype="txt"/>
            <param name="format" value="tnt"/>
            <param name="extras" value_json="[]"/>
            <expand macro="assert_output" name="output" ftype="txt">
                <has_text text="xread"/>
            </expand>
            <expand macro="assert_output" name="name_table" ftype="tabular">
                <has_line_matching expression="[A-Za-z_]+\t.*[^ -~].*"/>
            </expand>
        </test>
        <test expect_failure="true" expect_exit_code="1">
            <param name="trees" value="inputs/base.nwk" ftype="txt"/>
            <section name="matrix">
                <param name="coding" value="purvis"/>
            </section>
            <expand macro="assert_error" text="Purvis coding needs &quot;The source trees are rooted&quot;"/>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

Codes each split of each source tree as a binary character: 1 in the clade, 0 for the tree's other
taxa, and ``?`` for taxa that it lacks. The matrix is for other programs. To get the MRP supertree
itself, run *mlsupertree infer* with the criterion mrp.

@HELP_TOOLS@

@HELP_INPUTS@

**Outputs**

- **Matrix.** For rooted source trees its first row is the all-zero ``MRP_outgroup``. Tell IQ-TREE that
  the data are binary.
- **Column weights.** NEXUS and TNT files hold their weights. For the other formats this dataset
  does, as RAxML takes them. IQ-TREE and MrBayes read no weights, so repeat the columns for them.
- **Names.** A name that the format cannot hold is replaced. To get the real names back, give the
  other program's tree to *mlsupertree score*, with this table as the taxa to rename.
    ]]></help>
    <expand macro="citations">
        <citation type="doi">10.1016/1055-7903(92)90035-F</citation>
    </expand>
</tool>
